#pragma once

#include "model/result.h"
#include "top/state.h"

namespace leakwatch {

struct TopOptions {
  std::string socket_path;
  bool unicode = false;
  bool colour = false;
};

// Runs the live view on the terminal until a key or a signal ends it. Returns the exit status.
Result<int> run_live_view(TopState state, const TopOptions& options);

}  // namespace leakwatch
