#pragma once

#include <string>
#include <vector>

#include "cli/ci/conclusion.h"
#include "cli/run/watcher.h"
#include "model/run_settings.h"

namespace leakwatch {

struct RunOptions {
  std::vector<std::string> command;
  ConclusionOptions conclusion;
  Guards guards;
  bool confirm = false;
  std::optional<double> confirm_seconds;
  std::string record;  // the recording's path, if one is wanted
  WantedMode mode = WantedMode::automatic;
  bool no_inject = false;
  bool sudo = false;
};

// Runs the command watched, reports on it, and returns the exit status.
Result<int> watch_command(const RunOptions& options);

}  // namespace leakwatch
