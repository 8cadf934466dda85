#pragma once

#include <span>

#include "judge/findings/harm.h"
#include "model/disk_events.h"
#include "model/run_settings.h"

namespace leakwatch {

// One disk that refused a test, which then failed.
struct FullDisk {
  std::string mount;
  Finding limit;                 // that it was full, and whom it refused
  std::set<int> faulted_pids;    // that it refused with SIGBUS
  bool only_faulted = true;      // and it refused no other
  std::string was_full;          // "the tmpfs at /dev/shm (64 MiB) was full"
  std::vector<Finding> fillers;  // this run's tests, and earlier runs
};

std::vector<FullDisk> judge_full_disks(std::span<const DiskFilled> readings, const TestOutcomes& tests,
                                       const Thresholds& thresholds);

}  // namespace leakwatch
