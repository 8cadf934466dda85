#include "agent/requests/open_handles.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/processes.h"
#include "judge/findings/patterns.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMostLinksRead = 5000;
constexpr std::size_t kMostProcessesListed = 100;
constexpr std::size_t kMostPatterns = 50;

}  // namespace

OpenHandleCount::OpenHandleCount(const std::vector<const LiveProcess*>& processes, const Viewer& viewer)
    : viewer_(viewer) {
  std::size_t examined = 0;
  for (const LiveProcess* process : processes) {
    if (processes_.size() == kMostProcessesListed) break;
    processes_.push_back({process->record.pid, process->record.born_ns});
    if (!process->host) continue;
    for (const auto& [fd, entry] : process->host->handles().held()) {
      if (++examined > kMostLinksRead) break;
      if (!entry.thing.target.starts_with('/') || entry.thing.kind.starts_with("unix"))
        known_.emplace(entry.thing.inode, entry.thing);
    }
  }
}

std::vector<HandleGroup> OpenHandleCount::take() const {
  std::vector<Handle> handles;
  std::size_t open = 0;
  for (const Identity& identity : processes_) {
    const auto process = ProcessDirectory::open(identity);
    const auto credentials = process ? process->credentials() : std::nullopt;
    if (!credentials || !(may_read_all(viewer_) || may_trace(viewer_, *credentials))) continue;
    open += process->numbers_in("fd").size();
    for (Handle& handle : read_open_handles(identity.pid, kMostLinksRead - handles.size())) {
      const auto known = handle.kind == "socket" ? known_.find(handle.inode) : known_.end();
      handles.push_back(known == known_.end() ? std::move(handle) : Handle(known->second));
    }
  }
  if (open <= kMostLinksRead) return group_handles(handles, kMostPatterns);
  std::vector<HandleGroup> groups = group_handles(handles, kMostPatterns - 1);
  groups.push_back({"too many to examine", static_cast<std::int64_t>(open - kMostLinksRead)});
  return groups;
}

}  // namespace leakwatch
