// The files of /proc and of cgroups. Each part of an input, between form feeds, is one file.
#include <array>

#include "host/cgroup_memory.h"
#include "host/fake_root.h"
#include "host/host_memory.h"
#include "host/limits.h"
#include "judge/pressure/forecast.h"
#include "kernel/sharing.h"
#include "settings/job.h"
#include "support/target.h"

void leakwatch::fuzz(std::string_view input) {
  constexpr std::array kFiles{"/proc/meminfo",
                              "/proc/vmstat",
                              "/proc/pressure/memory",
                              "/proc/zoneinfo",
                              "/proc/swaps",
                              "/sys/block/zram0/mm_stat",
                              "/proc/self/mountinfo",
                              "/proc/7/cgroup",
                              "/proc/7/limits",
                              "/proc/loadavg",
                              "/cg/job/memory.max",
                              "/cg/job/memory.limit_in_bytes",
                              "/cg/job/memory.current",
                              "/cg/job/memory.usage_in_bytes",
                              "/cg/job/memory.stat",
                              "/cg/job/pids.max",
                              "/cg/job/pids.current"};
  static const FakeRoot root;
  const auto parts = split(input, '\f');
  for (std::size_t i = 0; i < kFiles.size(); ++i)
    root.write(kFiles[i], std::string(i < parts.size() ? parts[i] : ""));

  const MemorySample host = HostMemoryReader::open(root.path())->read(1s).sample;
  Forecaster().update(host);
  for (const Cgroup& group : CgroupTree("memory", root.path()).above(7)) {
    if (!group.directory.starts_with(root.path() + "/cg") || contains(group.directory, "..")) return;
    if (const auto sample = CgroupMemoryReader(group).read(host)) {
      expect(sample->capacity_bytes > 0 && sample->available_bytes >= 0, "a cgroup has a size");
      Forecaster().update(*sample);
    }
  }
  LimitReader(root.path()).limit_on(LimitedResource::tasks, {7});
  parse_smaps_rollup(input);
  expect(is_utf8(with_container({}, input).container), "a container's id is UTF-8");
}
