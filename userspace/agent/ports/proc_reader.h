#pragma once

#include "agent/executor.h"
#include "engine/ports.h"
#include "host/cgroups.h"
#include "host/limits.h"

namespace leakwatch {

// Reads /proc and cgroups for the engine, on the executor.
class ProcReader : public HostReader {
 public:
  explicit ProcReader(Executor& executor) : executor_(executor) {}

  void dump_stacks(DumpRequest request, Then<Dump> then) override;
  void name_origins(std::vector<OriginRef> origins, Then<OriginNames> then) override;
  void measure_sharing(std::vector<int> pids, Then<ByPid<SharingMeasured>> then) override;
  void read_handles(std::vector<int> pids, Then<ByPid<std::vector<HandleGroup>>> then) override;
  void read_waits(std::vector<int> pids, Then<WaitsByPid> then) override;
  void read_profiles(std::vector<int> pids, Then<ByPid<ProcessProfile>> then) override;
  void read_pids_max(std::vector<int> pids, Then<ByPid<Limit>> then) override;
  void read_limit(LimitedResource resource, std::vector<int> pids, Then<std::optional<Limit>> then) override;
  void read_cgroups_of_kill(const MemoryKill& kill, std::vector<Cgroup> last_known, const MemorySample& host,
                            Then<std::vector<CgroupAtKill>> then) override;

 private:
  template <typename Answer, typename Read>
  void read(JobTag tag, Read read, Then<Answer> then);
  // `read_one` takes a pid, and returns an optional.
  template <typename Value, typename ReadOne>
  void read_each(JobLane lane, std::vector<int> pids, ReadOne read_one, Then<ByPid<Value>> then);

  Executor& executor_;
  const CgroupTree memory_cgroups_{"memory"};
  const LimitReader limits_;
};

}  // namespace leakwatch
