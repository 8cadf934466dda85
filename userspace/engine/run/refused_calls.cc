#include "engine/run/refused_calls.h"

#include <cerrno>

#include "engine/run/held_by_test.h"

namespace leakwatch {

// The error alone misleads: EMFILE is also how the limit on inotify instances shows.
LimitedResource resource_behind(const LimitHit& hit) {
  if (hit.call == LimitedCall::fork) return LimitedResource::tasks;
  if (hit.call == LimitedCall::inotify_watch) return LimitedResource::inotify_watches;
  if (hit.error == ENFILE) return LimitedResource::host_files;
  const bool table_has_room = hit.levels.handles < hit.levels.handle_limit;
  return hit.call == LimitedCall::inotify_init && table_has_room ? LimitedResource::inotify_instances
                                                                 : LimitedResource::descriptors;
}

void RefusedCalls::note(const LimitHit& hit, const RunState& run, const LiveProcess& process) {
  const LimitedResource resource = resource_behind(hit);
  auto entry = entries_.find(resource);
  if (entry == entries_.end()) {
    entry = entries_.emplace(resource, Entry{Refusals(shares_of_limit(run, resource, &process))}).first;
    if (resource == LimitedResource::descriptors) entry->second.limit = descriptor_limit(hit.levels);
  }
  if (const std::vector<TestId> tests = run.tests_behind(process); tests.size() == 1)
    entry->second.refusals.note(run.tests()[tests.front()].name);
}

void RefusedCalls::set_limit(LimitedResource resource, const Limit& limit) {
  if (const auto entry = entries_.find(resource); entry != entries_.end()) entry->second.limit = limit;
}

std::vector<LimitedResource> RefusedCalls::without_limit() const {
  std::vector<LimitedResource> resources;
  for (const auto& [resource, entry] : entries_) {
    if (!entry.limit) resources.push_back(resource);
  }
  return resources;
}

std::vector<Finding> RefusedCalls::findings() const {
  std::vector<Finding> findings;
  for (const auto& [resource, entry] : entries_) {
    if (entry.limit) findings.push_back(entry.refusals.finding(*entry.limit));
  }
  return findings;
}

}  // namespace leakwatch
