#pragma once

#include <vector>

#include "model/report.h"
#include "model/run_settings.h"
#include "store/database.h"

namespace leakwatch {

// A run in progress, saved so that the next agent can go on with it. Storing its report removes it.
struct Checkpoint {
  Report report;
  RunSettings settings;
  int root_pid = 0;
  std::uint64_t root_born_ns = 0;
  bool is_recorded = false;
};

Result<> save_checkpoint(Database& database, const Checkpoint& checkpoint);

// Every checkpoint, and the runs of this boot that an agent stored unfinished as it stopped. The first
// release left no checkpoint for those, so they get `fallback` as their settings.
Result<std::vector<Checkpoint>> load_interrupted_runs(Database& database, const std::string& boot_id,
                                                      const RunSettings& fallback);

}  // namespace leakwatch
