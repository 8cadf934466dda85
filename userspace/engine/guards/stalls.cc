#include "engine/guards/stalls.h"

#include "judge/guards/breach.h"

namespace leakwatch {
namespace {

Focus thread_of_test(const RunState& state, TestId test) {
  const int pid = state.tests()[test].pid;
  const LiveProcess* process = state.find_process(pid);
  if (!process || !process->host) return {pid, pid};
  for (const auto& running : process->host->running()) {
    if (running.id == test && running.tid != 0) return {pid, running.tid};
  }
  return {pid, pid};
}

}  // namespace

void Stalls::on_tick(Nanos now) {
  const Guards& host = settings_.run.guards;
  for (const WatchedRun& run : runs_.all()) {
    const Guards& guards = run.settings().guards;
    if (!guards.stall_seconds || run.has_root_ended()) continue;
    const RunState& state = run.state();
    const Viewer authority =
        stopper_.authority_over(run, !host.dry_run && host.stall_seconds == guards.stall_seconds);
    for (const TestId test : clocks_[run.key()].stalled(state.tests().all(), state.timed_tests(),
                                                        state.seconds_at(now), *guards.stall_seconds)) {
      stopper_.stop(run, {stall_finding(state.tests()[test].name, *guards.stall_seconds), authority,
                          thread_of_test(state, test), guards.dry_run});
    }
  }
}

}  // namespace leakwatch
