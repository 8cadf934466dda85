#include "host/limits.h"

#include <fmt/core.h>

#include "host/polled_file.h"
#include "host/proc_stat.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// What was refused a moment ago may have a little room again by now.
bool is_about_full(const Limit& limit) { return limit.used >= limit.most - limit.most / 4; }

}  // namespace

std::optional<Limit> LimitReader::tightest_pids_max(int pid) const {
  std::optional<Limit> tightest;
  for (const Cgroup& group : pids_.above(pid)) {
    const auto most = PolledFile(group.directory + "/pids.max").read_number();
    if (!most) continue;
    const auto used = PolledFile(group.directory + "/pids.current").read_number().value_or(0);
    if (!tightest || *most - used < tightest->most - tightest->used) {
      tightest = Limit{LimitKind::pids_max, *most, used, group.path};
    }
  }
  return tightest;
}

std::optional<Limit> LimitReader::fork_limit(int pid) const {
  auto group = tightest_pids_max(pid);
  if (group && is_about_full(*group)) return group;

  PolledFile load(root_ + "/proc/loadavg");
  const std::string_view figures = load.read();  // "0.1 0.2 0.3 running/threads last-pid"
  const auto threads = leading_number(figures.substr(figures.find('/') + 1)).value_or(0);
  for (auto host : {sysctl(LimitKind::host_threads, "kernel/threads-max"),
                    sysctl(LimitKind::host_pids, "kernel/pid_max")}) {
    if (host) host->used = threads;
    if (host && is_about_full(*host)) return host;
  }
  if (!group && has_left_its_group(pid)) return std::nullopt;
  // The kernel does not show a user's count, but it cannot exceed the host's.
  auto user = process_rlimit_of(pid);
  return user && (!group || user->most <= std::max(threads, group->most)) ? user : group;
}

// Version 1 shows a process at its top from the moment that it begins to exit.
bool LimitReader::has_left_its_group(int pid) const {
  const std::vector<Cgroup> groups = pids_.above(pid);
  if (groups.size() != 1 || groups.front().version != CgroupVersion::v1) return false;
  const auto stat = parse_stat(PolledFile(fmt::format("{}/proc/{}/stat", root_, pid)).read());
  return !stat || stat->is_exiting;
}

std::optional<Limit> LimitReader::limit_on(LimitedResource resource, const std::vector<int>& pids) const {
  switch (resource) {
    case LimitedResource::host_files: return sysctl(LimitKind::host_files, "fs/file-max");
    case LimitedResource::inotify_instances:
      return sysctl(LimitKind::inotify_instances, "fs/inotify/max_user_instances");
    case LimitedResource::inotify_watches:
      return sysctl(LimitKind::inotify_watches, "fs/inotify/max_user_watches");
    case LimitedResource::descriptors: break;  // it comes with the event
    case LimitedResource::tasks:
      for (const int pid : pids) {
        if (auto limit = fork_limit(pid)) return limit;
      }
  }
  return std::nullopt;
}

std::optional<Limit> LimitReader::process_rlimit_of(int pid) const {
  constexpr std::string_view kRow = "Max processes";
  PolledFile file(fmt::format("{}/proc/{}/limits", root_, pid));
  const std::string_view table = file.read();
  const std::size_t at = table.find(kRow);
  const auto soft =
      at == std::string_view::npos ? std::nullopt : leading_number(table.substr(at + kRow.size()));
  return soft ? std::optional(Limit{LimitKind::user_processes, *soft}) : std::nullopt;
}

std::optional<Limit> LimitReader::sysctl(LimitKind kind, const char* path) const {
  const auto most = PolledFile(root_ + "/proc/sys/" + path).read_number();
  return most ? std::optional(Limit{kind, *most}) : std::nullopt;
}

}  // namespace leakwatch
