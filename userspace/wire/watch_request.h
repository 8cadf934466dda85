#pragma once

#include <string>

#include "codec/declare.h"
#include "model/report.h"
#include "model/run_settings.h"

namespace leakwatch {

// "watch": begin a run at the process that connected. The reply is the run's id. The same
// connection then sends "finish", with the command's "exit_status", whose reply is the report; or
// "cancel", if the command never started.
struct WatchRequest {
  std::string command;
  std::string directory;
  Job job;
  RunSettings settings;
};

LEAKWATCH_DECLARE_JSON(WatchRequest);

}  // namespace leakwatch
