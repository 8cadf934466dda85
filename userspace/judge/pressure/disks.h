#pragma once

#include <optional>

#include "judge/pressure/series.h"
#include "model/disk_events.h"
#include "model/incident.h"

namespace leakwatch {

// The part that is used of its blocks or of its inodes, whichever is larger.
double disk_fullness(const DiskUsage& disk);
bool is_short_of_inodes(const DiskUsage& disk);

// "the disk at /tmp", "the tmpfs at /dev/shm".
std::string name_of_disk(const DiskUsage& disk);

// From here on an alert may come, which has to name whoever is filling the disk.
inline constexpr double kDiskWorthMeasuring = 0.7;

struct DiskOutlook {
  std::optional<AlertLevel> level;     // absent while there is no cause for alarm
  std::optional<double> seconds_left;  // absent without steady growth
};

// Follows one disk while runs write to it. A disk that is nearly full and stays so is not their doing.
class DiskForecast {
 public:
  DiskOutlook update(Nanos now, const DiskUsage& disk);

 private:
  std::optional<Nanos> first_at_;
  Nanos last_at_{};
  AgingSeries used_bytes_;
  AgingSeries used_inodes_;
};

}  // namespace leakwatch
