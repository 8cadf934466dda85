#pragma once

#include "engine/guards/run_stopper.h"
#include "judge/guards/stall_clock.h"

namespace leakwatch {

// Stops a run in which one test takes too long.
class Stalls : public Observer {
 public:
  Stalls(const RunTable& runs, RunStopper& stopper, const HostSettings& settings)
      : runs_(runs), stopper_(stopper), settings_(settings) {}

  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override { clocks_.erase(run.key()); }

 private:
  const RunTable& runs_;
  RunStopper& stopper_;
  const HostSettings& settings_;
  std::map<RunKey, StallClock> clocks_;
};

}  // namespace leakwatch
