#include "engine/run/held_by_test.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

using CountByTest = std::map<TestId, std::int64_t>;

void count_for(CountByTest& counts, Owner owner, std::int64_t count) {
  if (owner.kind == Owner::Kind::test) counts[owner.index] += count;
}

void count_descriptors(const RunState& run, const LiveProcess& process, CountByTest& counts) {
  for (const auto& [test, count] : handles_by_test(run, process)) counts[test] += count;
}

void count_inotify_instances(const LiveProcess& process, CountByTest& counts) {
  if (!process.host) return;
  for (const auto& [fd, entry] : process.host->handles().held())
    count_for(counts, entry.owner, contains(entry.thing.kind, "inotify") ? 1 : 0);
}

void count_tasks(const LiveProcess& process, CountByTest& counts) {
  if (!process.host) return count_for(counts, process.owner, process.threads);
  for (const auto& [tid, entry] : process.host->threads().held()) count_for(counts, entry.owner, 1);
}

}  // namespace

std::map<TestId, std::int64_t> handles_by_test(const RunState& run, const LiveProcess& process) {
  CountByTest held;
  std::int64_t unlisted = process.footprint.levels().handles;
  if (process.host) {
    for (const auto& [fd, entry] : process.host->handles().held()) count_for(held, entry.owner, 1);
    unlisted -= std::ssize(process.host->handles().held());
  }
  // What has been opened since the last boundary is the work of the tests that are running.
  const std::vector<TestId> behind = run.tests_behind(process);
  unlisted = std::clamp<std::int64_t>(unlisted, 0, std::max(process.footprint.handles(), 0));
  for (const TestId test : behind) held[test] += unlisted / std::ssize(behind);
  return held;
}

std::vector<LimitShare> shares_of_limit(const RunState& run, LimitedResource resource,
                                        const LiveProcess* process) {
  CountByTest counts;
  for (const auto& [pid, each] : run.processes()) {
    switch (resource) {
      case LimitedResource::descriptors:
        if (&each == process) count_descriptors(run, each, counts);
        break;
      case LimitedResource::host_files: count_descriptors(run, each, counts); break;
      case LimitedResource::tasks: count_tasks(each, counts); break;
      case LimitedResource::inotify_instances: count_inotify_instances(each, counts); break;
      case LimitedResource::inotify_watches: break;  // the probes do not count them
    }
  }
  std::vector<LimitShare> shares;
  for (const auto& [test, count] : counts) {
    if (count > 0) shares.push_back({run.tests()[test].name, count});
  }
  return shares;
}

}  // namespace leakwatch
