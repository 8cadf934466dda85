#pragma once

#include "model/host_settings.h"
#include "store/database.h"

namespace leakwatch {

// Deletes what is past the age limit, then the oldest until the store fits: runs first, incidents
// last, and never the newest of either. `now` is in Unix seconds. Returns the store's size.
Result<Bytes> prune_store(Database& database, const StoreSettings& limits, double now);

}  // namespace leakwatch
