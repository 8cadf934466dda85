#pragma once

#include <map>
#include <set>

#include "agent/duties/pressure/memory_holders.h"
#include "host/cgroup_memory.h"
#include "host/host_memory.h"
#include "judge/pressure/forecast.h"

namespace leakwatch {

// Samples and forecasts the host's memory and that of each limited cgroup above a run. It only looks;
// the duties after it act on what it saw in the same tick.
class MemoryWatch : public Duty {
 public:
  explicit MemoryWatch(Agent& agent);

  void on_tick(Nanos now) override;
  bool is_busy() const override { return restless_; }
  void on_run_begun(WatchedRun& /*run*/) override { find_cgroups_at_ = {}; }

  // The host, then each limited cgroup, as of the last tick.
  const std::vector<ScopeStatus>& scopes() const { return scopes_; }
  const ScopeStatus* find_scope(const std::string& scope) const;
  const HostMemory& host() const { return host_; }
  std::optional<double> host_pressure() const { return host_forecaster_.pressure(); }

  std::vector<WatchedRun*> runs_in(const std::string& scope) const;
  const MemoryHolders& holders() const { return holders_; }

  // Everyone in the scope, with their growth over the window.
  std::vector<Holding> holdings_in(const std::string& scope, Nanos window) const;

  // Brings the holders up to this moment, for a decision that cannot wait for their next reading.
  void look_closely(Nanos now);
  void look_at_runs(Nanos now) { holders_.observe_runs(now); }

  // The scope that most likely ran out. The kernel's event does not say.
  ScopeStatus scope_of_kill(const MemoryKill& kill) const;

 private:
  struct WatchedCgroup {
    CgroupMemoryReader reader;
    Forecaster forecaster;
    std::set<RunKey> runs;
    Bytes swapped_out_bytes = 0;  // at the last tick
  };
  using Placements = std::vector<std::pair<RunKey, Cgroup>>;

  void find_cgroups(Nanos now);
  void place_runs(const Placements& placements);
  void observe_holders(Nanos now);

  Agent& agent_;
  Result<HostMemoryReader> reader_;
  HostMemory host_;
  Forecaster host_forecaster_;
  const CgroupTree tree_{"memory"};
  std::map<std::string, WatchedCgroup> cgroups_;  // by path
  std::vector<ScopeStatus> scopes_;
  Bytes swapped_at_limits_ = 0;
  bool restless_ = false;

  MemoryHolders holders_;
  Nanos runs_observed_at_{};
  Nanos processes_observed_at_{};
  Bytes held_when_observed_ = 0;
  Nanos find_cgroups_at_{};
  Worker finder_;
};

}  // namespace leakwatch
