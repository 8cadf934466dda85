#pragma once

#include "host/cgroups.h"
#include "host/polled_file.h"
#include "model/pressure.h"

namespace leakwatch {

// Its anonymous, shared and swapped-out bytes, as a process's memory is counted. Absent if it is gone.
std::optional<Bytes> read_process_memory(const Cgroup& group);

// Absent if it has none of its own.
std::optional<Bytes> read_memory_limit(const Cgroup& group);

// Reads one cgroup's memory against its own limit.
class CgroupMemoryReader {
 public:
  explicit CgroupMemoryReader(const Cgroup& group);

  // Absent if the group is gone, or has no limit below the host's memory.
  std::optional<MemorySample> read(const MemorySample& host);

  bool is_gone() { return usage_ && !usage_.read_number(); }

 private:
  void read_v1(MemorySample& sample);
  void read_v2(MemorySample& sample);

  CgroupVersion version_;
  PolledFile limit_;
  PolledFile usage_;
  PolledFile stat_;
  PolledFile swap_limit_;
  PolledFile high_;        // version 2
  PolledFile swap_usage_;  // version 2
  PolledFile pressure_;    // version 2
  PolledFile swappiness_;  // version 1

  // Few kernels count a group's swap-outs, so the rises of its swap use stand in for them.
  std::optional<Bytes> last_swap_bytes_;
  Bytes swapped_out_bytes_ = 0;
};

}  // namespace leakwatch
