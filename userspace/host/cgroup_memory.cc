#include "host/cgroup_memory.h"

#include <algorithm>
#include <limits>

#include "host/host_memory.h"

namespace leakwatch {
namespace {

constexpr Bytes kNoLimit = std::numeric_limits<Bytes>::max();

}  // namespace

std::optional<Bytes> read_process_memory(const Cgroup& group) {
  PolledFile file(group.directory + "/memory.stat");
  const std::string_view stat = file.read();
  if (stat.empty()) return std::nullopt;
  Bytes anon = 0;
  Bytes shmem = 0;
  Bytes swapped = 0;
  Bytes swap_cached = 0;
  if (group.version == CgroupVersion::v1) {
    read_fields(stat, {{"total_rss", &anon}, {"total_shmem", &shmem}, {"total_swap", &swapped}});
  } else {
    read_fields(stat, {{"anon", &anon}, {"shmem", &shmem}, {"swapcached", &swap_cached}});
    swapped = PolledFile(group.directory + "/memory.swap.current").read_number().value_or(0);
  }
  return anon + shmem + std::max<Bytes>(swapped - swap_cached, 0);
}

std::optional<Bytes> read_memory_limit(const Cgroup& group) {
  constexpr Bytes kBeyondAnyHost = Bytes{1} << 45;  // version 1 spells "none" as a huge number
  const auto limit =
      PolledFile(group.directory +
                 (group.version == CgroupVersion::v1 ? "/memory.limit_in_bytes" : "/memory.max"))
          .read_number();
  return limit < kBeyondAnyHost ? limit : std::nullopt;
}

CgroupMemoryReader::CgroupMemoryReader(const Cgroup& group) : version_(group.version) {
  const auto file = [&](const char* name) { return PolledFile(group.directory + "/memory." + name); };
  stat_ = file("stat");
  if (version_ == CgroupVersion::v1) {
    limit_ = file("limit_in_bytes");
    usage_ = file("usage_in_bytes");
    swap_limit_ = file("memsw.limit_in_bytes");
    swappiness_ = file("swappiness");
  } else {
    limit_ = file("max");
    high_ = file("high");
    usage_ = file("current");
    swap_limit_ = file("swap.max");
    swap_usage_ = file("swap.current");
    pressure_ = file("pressure");
  }
}

std::optional<MemorySample> CgroupMemoryReader::read(const MemorySample& host) {
  const Bytes limit = limit_.read_number().value_or(kNoLimit);
  const Bytes high = high_.read_number().value_or(kNoLimit);
  const Bytes capacity = std::min(limit, high);
  if (capacity <= 0 || capacity >= host.capacity_bytes) return std::nullopt;
  const auto usage = usage_.read_number();
  if (!usage) return std::nullopt;

  MemorySample sample{.time = host.time,
                      .capacity_bytes = capacity,
                      .free_bytes = capacity - *usage,
                      .throttles = high < limit};
  version_ == CgroupVersion::v1 ? read_v1(sample) : read_v2(sample);
  sample.available_bytes =
      std::max<Bytes>(0, sample.free_bytes + sample.active_cache_bytes + sample.inactive_cache_bytes);
  // At swappiness 0, a group at its limit is killed rather than swapped.
  const bool never_swaps =
      version_ == CgroupVersion::v1 ? swappiness_.read_number() == 0 : host.cache_goes_first;
  sample.swap_room_bytes =
      never_swaps ? 0 : std::clamp<Bytes>(sample.swap_room_bytes, 0, host.swap_room_bytes);

  swapped_out_bytes_ +=
      std::max<Bytes>(0, sample.swap_used_bytes - last_swap_bytes_.value_or(sample.swap_used_bytes));
  last_swap_bytes_ = sample.swap_used_bytes;
  sample.swapped_out_bytes = swapped_out_bytes_;
  return sample;
}

void CgroupMemoryReader::read_v1(MemorySample& sample) {
  Bytes anon = 0;
  Bytes shmem = 0;
  Bytes mapped = 0;
  std::int64_t refaults = 0;
  std::int64_t major_faults = 0;  // the nearest thing to refaults that older kernels count
  read_fields(stat_.read(), {{"total_rss", &anon},
                             {"total_shmem", &shmem},
                             {"total_mapped_file", &mapped},
                             {"total_swap", &sample.swap_used_bytes},
                             {"total_workingset_refault_file", &refaults},
                             {"total_pgmajfault", &major_faults},
                             {"total_inactive_file", &sample.inactive_cache_bytes},
                             {"total_active_file", &sample.active_cache_bytes}});
  sample.held_bytes = anon + shmem + sample.swap_used_bytes;
  sample.mapped_cache_bytes = std::max<Bytes>(0, mapped - shmem);
  sample.refaulted_bytes = (refaults > 0 ? refaults : major_faults) * page_bytes();
  // This limit is on memory and swap together.
  const Bytes both = swap_limit_.read_number().value_or(kNoLimit);
  sample.swap_room_bytes = both - sample.capacity_bytes - sample.swap_used_bytes;
}

void CgroupMemoryReader::read_v2(MemorySample& sample) {
  Bytes anon = 0;
  Bytes shmem = 0;
  Bytes mapped = 0;
  Bytes swap_cached = 0;
  Bytes kernel = 0;
  Bytes sockets = 0;
  Bytes droppable_slab = 0;
  std::int64_t refaults = 0;
  read_fields(stat_.read(), {{"anon", &anon},
                             {"kernel", &kernel},
                             {"sock", &sockets},
                             {"shmem", &shmem},
                             {"file_mapped", &mapped},
                             {"swapcached", &swap_cached},
                             {"inactive_file", &sample.inactive_cache_bytes},
                             {"active_file", &sample.active_cache_bytes},
                             {"slab_reclaimable", &droppable_slab},
                             {"workingset_refault_file", &refaults}});
  sample.swap_used_bytes = swap_usage_.read_number().value_or(0);
  sample.held_bytes = anon + shmem + sockets + std::max<Bytes>(0, kernel - droppable_slab) +
                      sample.swap_used_bytes - swap_cached;
  sample.free_bytes += droppable_slab;
  sample.mapped_cache_bytes = std::max<Bytes>(0, mapped - shmem);
  sample.refaulted_bytes = refaults * page_bytes();
  sample.swap_room_bytes = swap_limit_.read_number().value_or(kNoLimit) - sample.swap_used_bytes;
  if (const auto stalled = stalled_microseconds(pressure_.read()))
    sample.stalled = std::chrono::microseconds(*stalled);
}

}  // namespace leakwatch
