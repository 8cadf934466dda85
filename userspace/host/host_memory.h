#pragma once

#include <string>

#include "host/polled_file.h"
#include "model/pressure.h"
#include "model/result.h"

namespace leakwatch {

// Reads the host's memory from /proc and /sys below `root`, which is empty but in tests.
class HostMemoryReader {
 public:
  static Result<HostMemoryReader> open(std::string root = {});

  HostMemory read(Nanos now);

 private:
  void read_tunables();

  std::string root_;
  PolledFile meminfo_;
  PolledFile vmstat_;
  PolledFile pressure_;

  // These change rarely, and /proc/zoneinfo is long on a large host.
  std::optional<Nanos> tunables_read_at_;
  Bytes watermark_bytes_ = 0;
  bool swappiness_is_zero_ = false;
  double swap_yield_ = 1;  // the memory that swapping out one byte frees
  Bytes swap_total_bytes_ = 0;
};

Bytes page_bytes();

}  // namespace leakwatch
