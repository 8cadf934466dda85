#pragma once

#include <optional>
#include <vector>

#include "agent/server.h"
#include "correlate/run_state.h"
#include "model/run_settings.h"

namespace leakwatch {

struct WatchedRun {
  RunKey key = 0;
  RunState state;
  RunSettings settings;
  int root_pid = 0;
  std::optional<Nanos> root_ended_at;
  std::optional<ClientId> client;  // the `leakwatch run` that waits for it
  std::vector<Finding> witnessed;  // findings that duties made while it ran
};

}  // namespace leakwatch
