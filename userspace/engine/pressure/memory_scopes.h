#pragma once

#include "engine/ports.h"
#include "judge/pressure/forecast.h"

namespace leakwatch {

// The host, and each limited cgroup above a run: its last sample, its forecast, and the runs in it.
class MemoryScopes {
 public:
  void update(const MemorySampled& sampled);

  // The host comes first.
  const std::vector<ScopeStatus>& all() const { return statuses_; }
  const ScopeStatus* find(const std::string& scope) const;
  bool contains(const std::string& scope, RunKey run) const;

  const HostMemory& host() const { return host_; }
  std::optional<double> host_pressure() const { return host_forecaster_.pressure(); }
  // Whether memory moves enough to be worth ten samples a second.
  bool is_restless() const;

  // The scope that most likely ran out. The kernel's event does not say.
  ScopeStatus scope_of_kill(RunKey victims_run, const std::vector<CgroupAtKill>& above) const;

 private:
  struct WatchedCgroup {
    Forecaster forecaster;
    std::set<RunKey> runs;
    Bytes swapped_out_bytes = 0;  // at the last sample
  };

  void update_cgroups(const std::vector<CgroupSample>& cgroups);

  HostMemory host_;
  Forecaster host_forecaster_;
  std::map<std::string, WatchedCgroup> cgroups_;  // by path
  std::vector<ScopeStatus> statuses_{{kHostScope}};
  Bytes swapped_at_limits_ = 0;
};

}  // namespace leakwatch
