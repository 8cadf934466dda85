#pragma once

#include <string>
#include <vector>

#include "judge/compare/history.h"
#include "store/run_filter.h"
#include "store/store.h"

namespace leakwatch {

struct TestHistory {
  std::string test;
  std::vector<HistoryEntry> entries;  // oldest first
};

// The latest `limit` runs of one test. `name` is its name, or a part that no other recent test has.
Result<TestHistory> load_history(Database& database, const Viewer& viewer, const std::string& name,
                                 const RunFilter& filter, std::size_t limit);

}  // namespace leakwatch
