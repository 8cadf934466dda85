#pragma once

#include "agent/duties/pressure/alerts.h"
#include "host/limits.h"
#include "judge/pressure/episode.h"
#include "judge/pressure/limits.h"

namespace leakwatch {

// Warns as a run nears its descriptor limit or pids.max, and makes a finding of each limit that
// refused it a call.
class LimitWatch : public Duty {
 public:
  LimitWatch(Agent& agent, Alerts& alerts);

  void on_event(const Event& event, WatchedRun* run) override;
  void on_tick(Nanos now) override;
  Epilogue on_run_ending(WatchedRun& run) override;

 private:
  struct RunLimits {
    Episode descriptors;
    Episode tasks;
    std::optional<Limit> pids_max;
    std::map<LimitKind, Refusals> refusals;
  };

  std::optional<Limit> limit_behind(const LimitHit& hit, const WatchedRun& run, const LiveProcess& process);
  void check_descriptors(WatchedRun& run, Nanos now);
  void read_pids_max(Nanos now);
  void follow(WatchedRun& run, Episode& episode, const Limit& limit, const LiveProcess* process, Nanos now);

  Agent& agent_;
  Alerts& alerts_;
  const LimitReader reader_;
  std::map<RunKey, RunLimits> runs_;
  Nanos read_at_{};
  Worker worker_;
};

}  // namespace leakwatch
