#pragma once

#include <optional>

#include "model/disk_events.h"

namespace leakwatch {

struct DiskReading {
  DiskUsage usage;
  std::uint32_t device = 0;  // as stat gives it, which for btrfs is not what the probes report
};

// The mount that holds `path`, or would hold it. `path` starts at `root`.
std::optional<DiskReading> read_disk_of(int root, std::string_view path);

bool is_in_tmpfs(int fd);

}  // namespace leakwatch
