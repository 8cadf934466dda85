// RunState: which processes are workers, and whose memory counts for each.
#include <algorithm>

#include "correlate/run_state.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxTestsOfWorkerAtPeak = 8;
constexpr int kDeepestWorkerTree = 64;

}  // namespace

// What it started before its first test, such as a browser, is needed once for each worker too.
void RunState::become_worker(LiveProcess& process) {
  if (process.worker || process.is_in_repeat()) return;
  const auto is_inside = [&](const LiveProcess* member) {
    for (int depth = 0; member && member != &process && depth < kDeepestWorkerTree; ++depth)
      member = find_process(member->record.parent_pid);
    return member == &process;
  };
  workers_.add(process.id, process.record.pid, process.record.program);
  for (auto& [pid, member] : live_) {
    if (member.worker || !is_inside(&member)) continue;
    member.worker = process.id;
    workers_.grow(process.id, member.footprint.bytes());
  }
}

void RunState::charge_worker(const LiveProcess& process, Bytes change) {
  if (process.worker) workers_.grow(*process.worker, change);
  workers_.note_total(memory_bytes_, [this](int pid) {
    std::vector<std::string> names;
    const LiveProcess* worker = find_process(pid);
    for (const TestId test : worker ? tests_behind(*worker) : std::vector<TestId>()) {
      if (is_timed(test) && names.size() < kMaxTestsOfWorkerAtPeak) names.push_back(tests_[test].name);
    }
    return names;
  });
}

void RunState::leave_worker(const LiveProcess& process) {
  if (!process.worker) return;
  const EndingKind ending = process.record.ending.kind;
  const bool is_the_worker = *process.worker == process.id;
  if (ending == EndingKind::oom_killed || (is_the_worker && ending == EndingKind::signaled))
    workers_.mark_killed(*process.worker);
  if (is_the_worker) workers_.remove(process.id);
}

}  // namespace leakwatch
