#pragma once

#include <optional>
#include <string>

#include "host/cgroups.h"
#include "model/limits.h"

// The limits on descriptors and processes, read below `root`. None of these reads waits for a
// process's memory, so a stuck process cannot stall them.
namespace leakwatch {

class LimitReader {
 public:
  explicit LimitReader(std::string root = {}) : root_(root), pids_("pids", std::move(root)) {}

  // The pids.max above the process that has the least room.
  std::optional<Limit> tightest_pids_max(int pid) const;

  // The limit that most likely refused a call. The first of `pids` that is still there speaks for them all.
  std::optional<Limit> limit_on(LimitedResource resource, const std::vector<int>& pids) const;

 private:
  std::optional<Limit> fork_limit(int pid) const;
  bool has_left_its_group(int pid) const;
  std::optional<Limit> process_rlimit_of(int pid) const;
  std::optional<Limit> sysctl(LimitKind kind, const char* path) const;

  std::string root_;
  CgroupTree pids_;
};

}  // namespace leakwatch
