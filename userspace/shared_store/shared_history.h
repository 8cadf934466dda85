#pragma once

#include "shared_store/reader.h"
#include "store/history.h"

namespace leakwatch {

// What load_history is for one host. A store has no index of tests, so it searches only so many runs, and
// warns if there are more.
Result<TestHistory> load_shared_history(SharedStoreReader& reader, const std::string& name,
                                        const RunFilter& filter, std::size_t limit);

}  // namespace leakwatch
