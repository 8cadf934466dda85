#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Once a second, holds runs against the kernel's task list. That gives tests the CPU time and faults
// of children that are still running, and finds the processes whose exit was lost.
class Headcount : public Duty {
 public:
  explicit Headcount(Agent& agent) : agent_(agent) {}

  void on_tick(Nanos now) override;

 private:
  void end_vanished(const WatchedRun& run, Nanos now);

  Agent& agent_;
  Nanos next_at_{};
};

}  // namespace leakwatch
