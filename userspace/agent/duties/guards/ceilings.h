#pragma once

#include "agent/duties/guards/stopper.h"
#include "judge/guards/breach.h"

namespace leakwatch {

// Holds runs to their ceilings on memory and handles. The probes pause a process as soon as their
// total passes one, but that total counts shared memory once for each process that maps it. So this
// duty confirms the breach, or else lets the process go on and allows for the difference.
class Ceilings : public Duty {
 public:
  explicit Ceilings(Agent& agent) : agent_(agent) {}

  void on_run_begun(WatchedRun& run) override;
  void on_run_settled(WatchedRun& run) override { on_run_begun(run); }
  void on_event(const Event& event, WatchedRun* run) override;
  void on_tick(Nanos now) override;
  Epilogue on_run_ending(WatchedRun& run) override;

 private:
  struct Watch {
    std::uint32_t round = 1;
    Bytes overcount_bytes = 0;  // of the probes' total
    std::vector<Identity> paused;
    bool confirming = false;
    Focus focus;
  };

  void examine(WatchedRun& run, Watch& watch);
  void conclude(RunKey key, std::uint32_t round);
  void report(WatchedRun& run, Ceiling ceiling);
  void resume(const WatchedRun& run, Watch& watch);
  void arm(const WatchedRun& run, const Watch& watch);

  Agent& agent_;
  std::map<RunKey, Watch> watches_;
};

}  // namespace leakwatch
