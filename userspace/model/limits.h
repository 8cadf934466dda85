#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace leakwatch {

// The limits that refuse a test before memory runs out, each named as its owner would look it up.
enum class LimitKind {
  descriptors,
  host_files,
  pids_max,
  user_processes,
  host_threads,
  host_pids,
  inotify_instances,
  inotify_watches
};
constexpr auto names(LimitKind) {
  return std::array{"RLIMIT_NOFILE",
                    "fs.file-max",
                    "pids.max",
                    "RLIMIT_NPROC",
                    "kernel.threads-max",
                    "kernel.pid_max",
                    "fs.inotify.max_user_instances",
                    "fs.inotify.max_user_watches"};
}

// What a refused call wanted. Several limits may bound one resource.
enum class LimitedResource { descriptors, host_files, tasks, inotify_instances, inotify_watches };
constexpr auto names(LimitedResource) {
  return std::array{"descriptors", "host_files", "tasks", "inotify_instances", "inotify_watches"};
}

struct Limit {
  LimitKind kind = LimitKind::descriptors;
  std::int64_t most = 0;
  std::int64_t used = 0;
  std::string cgroup;  // of pids.max
};

}  // namespace leakwatch
