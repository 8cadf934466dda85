#pragma once

#include <string>

namespace leakwatch {

enum class CgroupVersion { v1, v2 };

struct Cgroup {
  CgroupVersion version = CgroupVersion::v2;
  std::string path;       // as /proc/PID/cgroup spells it
  std::string directory;  // where its files are

  bool operator==(const Cgroup&) const = default;
};

}  // namespace leakwatch
