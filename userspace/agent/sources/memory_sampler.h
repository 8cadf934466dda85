#pragma once

#include "agent/executor.h"
#include "engine/run_table.h"
#include "host/cgroup_memory.h"
#include "host/host_memory.h"

namespace leakwatch {

// Publishes a MemorySampled at each tick: the host's memory, and that of each limited cgroup above a run.
//
// Reading a cgroup can wait for a lock in the kernel, so that is done on the executor. The host is read
// there too, because one's swapping is told from the other's by comparing them at the same moment.
class MemorySampler : public Observer {
 public:
  MemorySampler(RunTable& runs, Executor& executor, const Clock& clock);

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;

 private:
  using PidsByRun = std::map<RunKey, std::vector<int>>;

  // Used on the executor alone.
  class CgroupSampler {
   public:
    void place_runs(const PidsByRun& pids);
    MemorySampled sample();

   private:
    struct Watched {
      CgroupMemoryReader reader;
      std::set<RunKey> runs;
    };

    Result<HostMemoryReader> host_ = HostMemoryReader::open();
    const CgroupTree tree_{"memory"};
    std::map<std::string, Watched> cgroups_;  // by path
  };

  void sample_cgroups(Nanos now, bool places_runs);
  void publish(MemorySampled sampled);

  RunTable& runs_;
  Executor& executor_;
  const Clock& clock_;
  Result<HostMemoryReader> host_ = HostMemoryReader::open();
  CgroupSampler cgroups_;
  bool has_limited_cgroups_ = false;
  bool is_placed_ = false;  // some run has been, and its cgroups' files are open
  std::optional<Nanos> asked_at_;
  Nanos place_at_{};
  Nanos published_at_{};
};

}  // namespace leakwatch
