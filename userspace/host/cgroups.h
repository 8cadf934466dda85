#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/cgroup.h"

namespace leakwatch {

// Finds the groups of one controller, such as "memory" or "pids", in whichever version has it.
class CgroupTree {
 public:
  explicit CgroupTree(std::string controller, std::string root = {});

  // The process's own group, then each one above it that is visible from here. Empty if it has ended.
  std::vector<Cgroup> above(int pid) const;
  // The same for the group of that path.
  std::vector<Cgroup> above(const std::string& path) const;

 private:
  std::optional<std::string> path_of(int pid) const;

  std::string controller_;
  std::string root_;
  std::optional<Cgroup> top_;  // what is mounted: in a container, less than the whole tree
};

}  // namespace leakwatch
