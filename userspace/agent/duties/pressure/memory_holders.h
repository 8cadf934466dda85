#pragma once

#include <functional>
#include <map>
#include <set>

#include "agent/agent.h"
#include "host/cgroups.h"
#include "judge/pressure/suspects.h"

namespace leakwatch {

// Who holds the host's memory, and held it: each test, each run outside its tests, and the larger
// processes of no run.
class MemoryHolders {
 public:
  explicit MemoryHolders(Agent& agent);

  void observe_runs(Nanos now);
  void observe_processes(Nanos now, Nanos max_census_age);

  // With their growth over the window. The second leaves out processes that are not in the cgroup.
  std::vector<Holding> in_runs(Nanos window) const { return runs_.over(window); }
  std::vector<Holding> outside_runs(Nanos window, const std::string& scope) const;

  const std::vector<Party>& largest_outside_runs() const { return largest_; }
  Bytes bytes_outside_runs() const { return bytes_outside_runs_; }

  // A process of the host as it is now, in a run or not.
  Holding describe(const CensusRow& row) const;

  // Its cgroups as they were, if it was large enough to be looked at.
  std::vector<Cgroup> cgroups_of(const CensusRow& row) const;

 private:
  struct Profile {
    Bytes inherited_bytes = 0;  // taken to be shared with its parent
    std::string program;
    std::string command;
    std::vector<Cgroup> cgroups;
  };

  void look_up(std::vector<std::pair<std::string, int>> strangers);

  Agent& agent_;
  GrowthLedger runs_;
  GrowthLedger processes_;
  std::map<std::string, Profile> profiles_;  // by a holding's key
  std::vector<Party> largest_;
  Bytes bytes_outside_runs_ = 0;
  const CgroupTree cgroups_{"memory"};
  Worker reader_;
};

// The holding of a test, or without one, of the run outside its tests. Its bytes are left at 0.
Holding holding_in_run(const WatchedRun& run, std::optional<TestId> test, const LiveProcess& process);

}  // namespace leakwatch
