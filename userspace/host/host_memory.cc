#include "host/host_memory.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kTunablesLast = 1min;
constexpr double kUsualZramYield = 0.5;  // until it holds enough to tell
constexpr Bytes kZramSampleBytes = 16 * kMiB;

// Reclaim runs until every zone is back above its high watermark. A zone's per-CPU lists have a
// "high:" too.
Bytes high_watermarks(std::string_view zoneinfo) {
  constexpr std::string_view kKey = " high ";
  std::int64_t pages = 0;
  for (auto at = zoneinfo.find(kKey); at != std::string_view::npos; at = zoneinfo.find(kKey, at + 1)) {
    pages += leading_number(zoneinfo.substr(at + kKey.size())).value_or(0);
  }
  return pages * page_bytes();
}

// What is swapped to zram stays in memory, compressed.
double zram_yield(const std::string& root, std::string_view device) {
  PolledFile file(root + "/sys/block/" + std::string(device) + "/mm_stat");
  const auto figures = split(file.read(), ' ');
  if (figures.size() < 3) return kUsualZramYield;
  const Bytes stored = leading_number(figures[0]).value_or(0);
  const Bytes used = leading_number(figures[2]).value_or(0);
  if (stored < kZramSampleBytes) return kUsualZramYield;
  return std::clamp(1 - static_cast<double>(used) / static_cast<double>(stored), 0.0, 1.0);
}

// The mean over the swap devices, by their free space.
double swap_yield(const std::string& root) {
  PolledFile file(root + "/proc/swaps");
  std::string table(file.read());
  std::ranges::replace(table, '\t', ' ');
  double free = 0;
  double yield = 0;
  for (const std::string_view line : split(table, '\n')) {
    const auto cells = split(line, ' ');  // name, type, size, used, priority
    if (cells.size() < 4) continue;
    const auto room = static_cast<double>(std::max<std::int64_t>(
        leading_number(cells[2]).value_or(0) - leading_number(cells[3]).value_or(0), 0));
    const std::string_view device = base_name(cells[0]);
    free += room;
    yield += room * (device.starts_with("zram") ? zram_yield(root, device) : 1);
  }
  return free > 0 ? yield / free : 1;
}

}  // namespace

Bytes page_bytes() {
  static const Bytes bytes = ::sysconf(_SC_PAGESIZE);
  return bytes;
}

Result<HostMemoryReader> HostMemoryReader::open(std::string root) {
  HostMemoryReader reader;
  reader.meminfo_ = PolledFile(root + "/proc/meminfo");
  if (!reader.meminfo_) return fail_errno("cannot open " + root + "/proc/meminfo");
  reader.vmstat_ = PolledFile(root + "/proc/vmstat");
  reader.pressure_ = PolledFile(root + "/proc/pressure/memory");
  reader.root_ = std::move(root);
  return reader;
}

HostMemory HostMemoryReader::read(Nanos now) {
  struct {
    std::int64_t total, free, available, swap_cached, active, inactive, swap_total, swap_free, anon, mapped,
        shmem, slab, stacks, tables;
  } kib{};
  read_fields(meminfo_.read(), {{"MemTotal", &kib.total},
                                {"MemFree", &kib.free},
                                {"MemAvailable", &kib.available},
                                {"SwapCached", &kib.swap_cached},
                                {"Active(file)", &kib.active},
                                {"Inactive(file)", &kib.inactive},
                                {"SwapTotal", &kib.swap_total},
                                {"SwapFree", &kib.swap_free},
                                {"AnonPages", &kib.anon},
                                {"Mapped", &kib.mapped},
                                {"Shmem", &kib.shmem},
                                {"SUnreclaim", &kib.slab},
                                {"KernelStack", &kib.stacks},
                                {"PageTables", &kib.tables}});
  std::int64_t pages_swapped = 0;
  std::int64_t pages_refaulted = 0;
  read_fields(vmstat_.read(), {{"workingset_refault_file", &pages_refaulted}, {"pswpout", &pages_swapped}});

  if (!tunables_read_at_ || now - *tunables_read_at_ >= kTunablesLast ||
      kib.swap_total * kKiB != swap_total_bytes_) {
    tunables_read_at_ = now;
    swap_total_bytes_ = kib.swap_total * kKiB;
    read_tunables();
  }

  const Bytes swap_used = (kib.swap_total - kib.swap_free) * kKiB;
  const Bytes kernel = (kib.slab + kib.stacks + kib.tables) * kKiB;
  MemorySample sample{
      .time = now,
      .capacity_bytes = kib.total * kKiB,
      .held_bytes = (kib.anon + kib.shmem - kib.swap_cached) * kKiB + swap_used + kernel,
      .free_bytes = kib.free * kKiB - watermark_bytes_,
      .available_bytes = kib.available * kKiB,
      .active_cache_bytes = kib.active * kKiB,
      .inactive_cache_bytes = kib.inactive * kKiB,
      .mapped_cache_bytes = std::max<Bytes>(0, kib.mapped - kib.shmem) * kKiB,
      .swap_used_bytes = swap_used,
      .swap_room_bytes = static_cast<Bytes>(static_cast<double>(kib.swap_free * kKiB) * swap_yield_),
      .cache_goes_first = swappiness_is_zero_,
      .swapped_out_bytes = pages_swapped * page_bytes(),
      .refaulted_bytes = pages_refaulted * page_bytes()};
  if (const auto stalled = stalled_microseconds(pressure_.read()))
    sample.stalled = std::chrono::microseconds(*stalled);
  return {sample, swap_total_bytes_, kernel};
}

void HostMemoryReader::read_tunables() {
  watermark_bytes_ = high_watermarks(PolledFile(root_ + "/proc/zoneinfo").read());
  swappiness_is_zero_ = PolledFile(root_ + "/proc/sys/vm/swappiness").read_number() == 0;
  swap_yield_ = swap_yield(root_);
}

}  // namespace leakwatch
