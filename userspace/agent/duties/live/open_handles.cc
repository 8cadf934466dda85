#include "agent/duties/live/open_handles.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/findings/patterns.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMostLinksRead = 5000;
constexpr std::size_t kMostProcessesListed = 100;
constexpr std::size_t kMostPatterns = 50;

std::string_view in_brackets(std::string_view text) {
  const auto open = text.find('[');
  return open == std::string_view::npos || !text.ends_with(']')
             ? ""
             : text.substr(open + 1, text.size() - open - 2);
}

}  // namespace

OpenHandleCount::OpenHandleCount(const std::vector<const LiveProcess*>& processes) {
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

std::string OpenHandleCount::pattern_of_link(std::string_view link) const {
  constexpr std::string_view kDeleted = " (deleted)";
  if (link.starts_with("socket:")) {
    const auto known = known_.find(parse_integer<std::uint64_t>(in_brackets(link)).value_or(0));
    return known == known_.end() ? "socket" : pattern_of(known->second.kind, known->second.target);
  }
  if (link.starts_with("anon_inode:"))
    return std::string(in_brackets(link).empty() ? link.substr(link.find(':') + 1) : in_brackets(link));
  if (!link.starts_with('/')) return std::string(link.substr(0, link.find(':')));
  if (link.ends_with(kDeleted))
    return pattern_of("deleted file", link.substr(0, link.size() - kDeleted.size()));
  return pattern_of(link.starts_with("/dev/") && !link.starts_with("/dev/shm/") ? "device" : "file", link);
}

std::vector<HandleGroup> OpenHandleCount::take() const {
  std::map<std::string, std::int64_t> counts;
  std::size_t seen = 0;
  for (const Identity& identity : processes_) {
    const auto process = ProcessDirectory::open(identity);
    for (const int fd : process ? process->numbers_in("fd") : std::vector<int>()) {
      if (++seen > kMostLinksRead) continue;
      const std::string link = repair_utf8(process->link(fmt::format("fd/{}", fd)));
      if (!link.empty()) ++counts[pattern_of_link(link)];
    }
  }
  if (seen > kMostLinksRead) counts["too many to examine"] = static_cast<std::int64_t>(seen - kMostLinksRead);

  std::vector<HandleGroup> groups;
  groups.reserve(counts.size());
  for (const auto& [pattern, count] : counts) groups.push_back({pattern, count});
  std::ranges::stable_sort(groups, std::greater(), &HandleGroup::count);
  groups.resize(std::min(groups.size(), kMostPatterns));
  return groups;
}

}  // namespace leakwatch
