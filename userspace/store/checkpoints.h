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
};

Result<> save_checkpoint(Database& database, const Checkpoint& checkpoint);
Result<std::vector<Checkpoint>> load_checkpoints(Database& database);

}  // namespace leakwatch
