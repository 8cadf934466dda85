#pragma once

#include "engine/guards/run_stopper.h"
#include "engine/sampling/shared_pages.h"
#include "judge/guards/breach.h"

namespace leakwatch {

// Holds runs to their ceilings on memory and handles. The probes pause a process as soon as their total
// passes one, but that total counts shared memory once for each process that maps it. So this confirms
// the breach, or else lets the process go on and allows for the difference.
class Ceilings : public Observer {
 public:
  Ceilings(const RunTable& runs, RunStopper& stopper, SharedPages& shared_pages, ProcessControl& control,
           Clock& clock, const HostSettings& settings)
      : runs_(runs),
        stopper_(stopper),
        shared_pages_(shared_pages),
        control_(control),
        clock_(clock),
        settings_(settings) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override;

 private:
  struct Watch {
    std::uint32_t round = 1;
    Bytes overcount_bytes = 0;  // of the probes' total
    std::vector<Identity> paused;
    bool confirming = false;
    Focus focus;
  };

  Viewer authority_for(const WatchedRun& run) const;
  void arm(const WatchedRun& run, const Watch& watch);
  void examine(const WatchedRun& run, Watch& watch);
  void conclude(RunKey key, std::uint32_t round);
  void report(const WatchedRun& run, Ceiling ceiling);
  void resume(const WatchedRun& run, Watch& watch);

  const RunTable& runs_;
  RunStopper& stopper_;
  SharedPages& shared_pages_;
  ProcessControl& control_;
  Clock& clock_;
  const HostSettings& settings_;
  std::map<RunKey, Watch> watches_;
};

}  // namespace leakwatch
