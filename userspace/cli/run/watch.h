#pragma once

#include <map>
#include <string>
#include <vector>

#include "judge/findings/gate.h"
#include "model/run_settings.h"
#include "render/formats.h"

namespace leakwatch {

struct RunOptions {
  std::vector<std::string> command;
  std::map<Format, std::string> outputs;  // the path of each report that is wanted
  Gate gate;
  Guards guards;
  bool no_inject = false;
  bool sudo = false;
};

// Runs the command watched, reports on it, and returns the exit status.
Result<int> watch_command(const RunOptions& options);

}  // namespace leakwatch
