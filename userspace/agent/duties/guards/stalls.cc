#include "agent/duties/guards/stalls.h"

#include "judge/guards/breach.h"

namespace leakwatch {
namespace {

Focus thread_of_test(const RunState& state, TestId test) {
  const int pid = state.tests()[test].pid;
  const LiveProcess* process = state.find_process(pid);
  if (!process || !process->host) return {pid, pid};
  for (const auto& [id, tid] : process->host->running()) {
    if (id == test && tid != 0) return {pid, tid};
  }
  return {pid, pid};
}

}  // namespace

void Stalls::on_tick(Nanos now) {
  for (const auto& [key, run] : agent_.runs.all()) {
    const auto limit = run->settings.guards.stall_seconds;
    if (!limit || run->root_ended_at) continue;
    const TestTable& tests = run->state.tests();
    for (const TestId test :
         clocks_[key].stalled(tests.all(), run->state.timed_tests(), run->state.seconds_at(now), *limit)) {
      agent_.duty<Stopper>()->stop(*run, stall_finding(tests[test].name, *limit),
                                   thread_of_test(run->state, test));
    }
  }
}

Duty::Epilogue Stalls::on_run_ending(WatchedRun& run) {
  clocks_.erase(run.key);
  return nullptr;
}

}  // namespace leakwatch
