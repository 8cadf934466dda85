#pragma once

#include <memory>

#include "basic/proc_source.h"
#include "kernel/probes.h"

namespace leakwatch {

// What an agent watches through: the probes, or in basic mode /proc.
struct LiveSource {
  static LiveSource of(Probes& probes);
  static LiveSource of(ProcSource& proc);

  ProcessTracker& tracker;
  std::unique_ptr<ProcessControl> control;
  int urgent_fd = -1;
  std::uint32_t urgent_events = 0;  // as epoll has them
  Probes* probes = nullptr;         // null in basic mode
};

}  // namespace leakwatch
