// TestHost: what keeps the process from exiting, and which thread made it crash.
#include <algorithm>

#include "correlate/test_host.h"
#include "model/text.h"

namespace leakwatch {

bool TestHost::has_adapter() const {
  return expects_tests_ || (runtime_->inject && !runner_.empty() && reads_heap());
}

bool TestHost::is_finished_test(Owner owner) const { return !owner.is_phase() && !tests_.is_running(owner); }

bool TestHost::is_left_thread(int tid) const {
  const auto entry = threads_.held().find(tid);
  return entry != threads_.held().end() && is_finished_test(entry->second.owner) &&
         !runtime_->owns_thread(entry->second.thing.title);
}

bool TestHost::has_shutdown_thread() const {
  return std::ranges::any_of(threads_.held(), [&](const auto& held) {
    return held.second.owner.kind == Owner::Kind::shutdown && !runtime_->owns_thread(held.second.thing.title);
  });
}

// An adapter names each of its runtime's threads. The others are a native library's, and nothing joins them.
std::vector<ExitBlocker> TestHost::blocking_threads() const {
  const bool knows_daemons = has_adapter() && runtime_->inject;
  std::vector<ExitBlocker> blockers;
  for (const auto& [tid, entry] : threads_.held()) {
    const Thread& thread = entry.thing;
    if (!is_left_thread(tid) || thread.is_daemon || (knows_daemons && thread.name.empty())) continue;
    blockers.push_back(
        {"thread", thread.label(), tests_.tests_of(entry.owner), thread.origin, pid_, tid, knows_daemons});
  }
  return blockers;
}

std::vector<ExitBlocker> TestHost::blocking_tasks() const {
  std::vector<ExitBlocker> blockers;
  for (const auto& [place, thing] : reported_.things()) {
    const Leftover& task = thing.leftover;
    if (task.kind == FindingKind::tasks && task.fate == Fate::held)
      blockers.push_back({task.type, task.target, tests_.tests_of(thing.owner), task.origin, 0, 0, true});
  }
  return blockers;
}

std::vector<ExitBlocker> TestHost::blocking_handles(std::string_view glob, bool is_certain) const {
  std::vector<ExitBlocker> blockers;
  for (const auto& [fd, entry] : handles_.held()) {
    const Handle& handle = entry.thing;
    if (glob_match(glob, handle.kind))
      blockers.push_back(
          {handle.kind, handle.target, tests_.tests_of(entry.owner), handle.origin, 0, 0, is_certain});
  }
  return blockers;
}

std::optional<FatalThread> TestHost::fatal_thread(int tid, double seconds) const {
  const Holdings<Thread>::Entry* found = nullptr;
  threads_.each_held_at(Nanos(), [&](const auto& entry) {
    if (entry.thing.tid == tid) found = &entry;
  });
  if (!found || running_.empty() || !is_finished_test(found->owner)) return std::nullopt;
  const Thread& thread = found->thing;
  if (runtime_->owns_thread(thread.title)) return std::nullopt;

  // A pool's thread can take a job from the next test without sleeping, and then nothing shows that it did.
  const bool never_rests = thread.busy && tests_begun_ - thread.tests_begun >= 2;
  const bool may_have_taken_a_job = !thread.self_driven && !never_rests &&
                                    from_seconds(seconds - tests_[running_.back().id].start_seconds) < kGrace;
  FatalThread fatal{tests_.tests_of(found->owner), thread.label(), thread.origin,
                    !is_finished_test(thread.patron) || may_have_taken_a_job};
  if (!fatal.worked_for_running_test && thread.patron != found->owner)
    std::ranges::copy(tests_.tests_of(thread.patron), std::back_inserter(fatal.tests));
  return fatal;
}

}  // namespace leakwatch
