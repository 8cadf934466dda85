#pragma once

#include "engine/containers/container_watch.h"
#include "engine/observer.h"
#include "engine/ports.h"
#include "judge/pressure/suspects.h"

namespace leakwatch {

// The holding of a test, or without one, of the run outside its tests. Its bytes are left at 0.
Holding holding_in_run(const WatchedRun& run, std::optional<TestId> test, const LiveProcess& process);

// A run's memory, split among its tests.
std::vector<Holding> holdings_of_run(const WatchedRun& run);

// The holding of one of a run's containers. Its key is the container's cgroup.
Holding holding_of_container(const WatchedRun& run, const ContainerFacts& facts,
                             const ContainerWatch& containers);

// Who holds the host's memory, and held it: each test, each of their containers, each run outside its tests,
// and the larger processes of no run. A copy keeps the state of one moment.
class HolderLedger {
 public:
  using NewProcesses = std::map<int, std::string>;  // the key of each, by pid

  void observe_runs(Nanos now, std::vector<Holding> holdings) { runs_.observe(now, std::move(holdings)); }
  void observe_containers(Nanos now, std::vector<Holding> holdings) {
    containers_.observe(now, std::move(holdings));
  }
  // Returns the processes whose profiles are wanted.
  NewProcesses observe_processes(Nanos now, const std::vector<CensusRow>& census,
                                 const ContainerWatch& containers);
  void add_profile(const std::string& key, ProcessProfile profile);

  // Each comes with its growth over the window.
  std::vector<Holding> in_runs(Nanos window) const { return runs_.over(window); }
  std::vector<Holding> in_scope(const std::string& scope, const std::set<std::string>& run_ids,
                                Nanos window) const;

  const std::vector<Party>& largest_outside_runs() const { return largest_; }
  Bytes bytes_outside_runs() const { return bytes_outside_runs_; }

  // A census can be taken between a kill and the news of it. This is a copy that still knows the victim.
  HolderLedger remembering(const CensusRow& victim) const;

  // A process of the host as it is now. `run` is the one that it belongs to, if any.
  Holding describe(const CensusRow& row, const WatchedRun* run, const ContainerWatch& containers) const;
  // Its cgroups as they were, if it was large enough to be looked at.
  std::vector<Cgroup> cgroups_of(const CensusRow& row) const;

 private:
  struct Outsider {
    Bytes inherited_bytes = 0;  // taken to be shared with its parent
    ProcessProfile profile;
  };

  GrowthLedger runs_;
  GrowthLedger containers_;
  GrowthLedger processes_;
  std::map<std::string, Outsider> outsiders_;  // by a holding's key
  std::map<std::string, Outsider> departed_;   // those that the last census no longer showed
  GrowthLedger processes_with_departed_;
  std::vector<Party> largest_;
  Bytes bytes_outside_runs_ = 0;
};

}  // namespace leakwatch
