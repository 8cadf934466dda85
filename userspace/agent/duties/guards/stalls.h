#pragma once

#include "agent/duties/guards/stopper.h"
#include "judge/guards/stall_clock.h"

namespace leakwatch {

// Stops a run in which one test takes too long.
class Stalls : public Duty {
 public:
  explicit Stalls(Agent& agent) : agent_(agent) {}

  void on_tick(Nanos now) override;
  Epilogue on_run_ending(WatchedRun& run) override;

 private:
  Agent& agent_;
  std::map<RunKey, StallClock> clocks_;
};

}  // namespace leakwatch
