#pragma once

#include "model/host_settings.h"
#include "store/database.h"

namespace leakwatch {

// Deletes the runs that are past the age limit, then the oldest until the store fits, but never the
// newest. No incident makes way for a run: the black box keeps to a share of its own.
// `now` is in Unix seconds. Returns the store's size.
Result<Bytes> prune_store(Database& database, const StoreSettings& limits, double now);

}  // namespace leakwatch
