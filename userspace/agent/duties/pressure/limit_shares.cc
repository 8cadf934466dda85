#include "agent/duties/pressure/limit_shares.h"

#include "model/text.h"

namespace leakwatch {
namespace {

using CountByTest = std::map<TestId, std::int64_t>;

void count_for(CountByTest& counts, Owner owner, std::int64_t count) {
  if (owner.kind == Owner::Kind::test) counts[owner.index] += count;
}

void count_descriptors(const RunState& run, const LiveProcess& process, CountByTest& counts) {
  if (!process.host) return count_for(counts, process.owner, process.footprint.handles());
  CountByTest own;
  for (const auto& [fd, entry] : process.host->handles().held()) count_for(own, entry.owner, 1);
  // What a running test has opened is not known one by one before its next boundary.
  if (const auto running = process.host->innermost(); running.size() == 1) {
    const Test& test = run.tests()[running.front()];
    own[running.front()] = std::max(own[running.front()], test.end_handles - test.start_handles);
  }
  for (const auto& [test, count] : own) counts[test] += count;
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

std::vector<LimitShare> shares_of_limit(const RunState& run, LimitKind kind, const LiveProcess* process) {
  CountByTest counts;
  for (const auto& [pid, each] : run.processes()) {
    switch (kind) {
      case LimitKind::descriptors:
        if (&each == process) count_descriptors(run, each, counts);
        break;
      case LimitKind::host_files: count_descriptors(run, each, counts); break;
      case LimitKind::inotify_instances: count_inotify_instances(each, counts); break;
      case LimitKind::inotify_watches: break;  // the probes do not count them
      default: count_tasks(each, counts);
    }
  }
  std::vector<LimitShare> shares;
  for (const auto& [test, count] : counts) {
    if (count > 0) shares.push_back({run.tests()[test].name, count});
  }
  return shares;
}

}  // namespace leakwatch
