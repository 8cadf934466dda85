#include "judge/pressure/disks.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Bytes kLeastRealDisk = 32 * kMiB;  // a smaller one was made by a test, to be filled
constexpr std::int64_t kDiskPerRealGrowth = 100;
constexpr Nanos kDiskGrowthWindow = 10s;
constexpr Nanos kDiskStillGrowingWindow = 2s;

double part_used(std::int64_t total, std::int64_t free) {
  return total > 0 ? 1 - static_cast<double>(free) / static_cast<double>(total) : 0;
}

DiskOutlook outlook_of(const AgingSeries& used, std::int64_t total, Nanos age) {
  if (total <= 0 || (used.latest() - used.lowest_in(1h)) * kDiskPerRealGrowth < total) return {};
  const std::int64_t free = total - used.latest();
  const Nanos window = std::min(age, kDiskGrowthWindow);
  DiskOutlook outlook;
  if (const std::int64_t rise = used.rise_over(window);
      rise > 0 && used.rise_over(kDiskStillGrowingWindow) > 0)
    outlook.seconds_left = static_cast<double>(free) / static_cast<double>(rise) * to_seconds(window);
  const double part = part_used(total, free);
  const auto is_full_within = [&](double seconds) {
    return part >= 0.8 && outlook.seconds_left && *outlook.seconds_left <= seconds;
  };
  if (part >= 0.9 || is_full_within(120)) outlook.level = AlertLevel::warning;
  if (part >= 0.97 || is_full_within(10)) outlook.level = AlertLevel::critical;
  return outlook;
}

}  // namespace

double disk_fullness(const DiskUsage& disk) {
  return std::max(part_used(disk.total_bytes, disk.free_bytes),
                  part_used(disk.total_inodes, disk.free_inodes));
}

bool is_short_of_inodes(const DiskUsage& disk) {
  return part_used(disk.total_inodes, disk.free_inodes) > part_used(disk.total_bytes, disk.free_bytes);
}

std::string name_of_disk(const DiskUsage& disk) {
  return (disk.is_tmpfs ? "the tmpfs at " : "the disk at ") + disk.mount;
}

DiskOutlook DiskForecast::update(Nanos now, const DiskUsage& disk) {
  if (!first_at_ || now > last_at_) {
    if (!first_at_) first_at_ = now;
    last_at_ = now;
    used_bytes_.add(now, disk.total_bytes - disk.free_bytes);
    used_inodes_.add(now, disk.total_inodes - disk.free_inodes);
  }
  if (disk.total_bytes < kLeastRealDisk) return {};
  const Nanos age = last_at_ - *first_at_;
  return is_short_of_inodes(disk) ? outlook_of(used_inodes_, disk.total_inodes, age)
                                  : outlook_of(used_bytes_, disk.total_bytes, age);
}

}  // namespace leakwatch
