#pragma once

#include "engine/pressure/alerts.h"
#include "engine/run_table.h"
#include "judge/pressure/episode.h"
#include "model/host_settings.h"

namespace leakwatch {

// Warns as a run nears its descriptor limit or pids.max, and finds out which limit refused it a call.
class LimitAlerts : public Observer {
 public:
  LimitAlerts(RunTable& runs, Alerts& alerts, HostReader& reader, const Clock& clock,
              const HostSettings& settings)
      : runs_(runs), alerts_(alerts), reader_(reader), clock_(clock), settings_(settings) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override;

 private:
  struct RunLimits {
    Episode descriptors;
    Episode tasks;
    std::optional<Limit> pids_max;  // as last read
    std::set<LimitedResource> being_read;
  };

  void read_limit(const WatchedRun& run, LimitedResource resource, int pid);
  void note_limit(const WatchedRun& run, LimitedResource resource, Limit limit);
  void check_descriptors(const WatchedRun& run, Nanos now);
  void read_pids_max(Nanos now);
  void follow(const WatchedRun& run, Episode& episode, const Limit& limit, const LiveProcess* process,
              Nanos now);

  RunTable& runs_;
  Alerts& alerts_;
  HostReader& reader_;
  const Clock& clock_;
  const HostSettings& settings_;
  std::map<RunKey, RunLimits> limits_;
  Nanos read_pids_max_at_{};
};

}  // namespace leakwatch
