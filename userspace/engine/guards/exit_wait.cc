#include "engine/guards/exit_wait.h"

#include <algorithm>

#include "judge/findings/allowances.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxProcessesInspected = 256;
constexpr int kDeepestAncestry = 64;
constexpr int kElapsedPerWork = 4;  // a poll or a timer takes less than a quarter of the time

using LiveProcesses = std::vector<const LiveProcess*>;
using ExitBlockers = std::vector<ExitBlocker>;

// Oldest first.
template <typename Predicate>
LiveProcesses processes_where(const RunState& state, Predicate is_wanted) {
  LiveProcesses found;
  for (const auto& [pid, process] : state.processes()) {
    if (is_wanted(process)) found.push_back(&process);
  }
  std::ranges::sort(found, {}, &LiveProcess::id);
  return found;
}

bool is_left_by_test(const RunState& state, const LiveProcess& process) {
  return !process.owner.is_phase() && !state.tests().is_running(process.owner);
}

bool is_test_process(const RunState& state, const LiveProcess& process) {
  return process.host && (process.host->has_had_tests() || process.host->has_adapter()) &&
         !is_left_by_test(state, process);
}

// Without a runner that only hands out the tests, and is waiting for its workers.
LiveProcesses innermost_test_processes(const RunState& state) {
  LiveProcesses testers =
      processes_where(state, [&](const LiveProcess& each) { return is_test_process(state, each); });
  std::set<int> parents;
  for (const LiveProcess* tester : testers) parents.insert(tester->record.parent_pid);
  std::erase_if(testers, [&](const LiveProcess* tester) {
    return !tester->host->has_had_tests() && parents.contains(tester->record.pid);
  });
  return testers;
}

// A test left it, or one of its ancestors has ended without waiting for it.
bool is_abandoned(const WatchedRun& run, const LiveProcess& process) {
  if (is_left_by_test(run.state(), process)) return true;
  const LiveProcess* ancestor = &process;
  for (int depth = 0; ancestor && ancestor->record.pid != run.root_pid() && depth < kDeepestAncestry; ++depth)
    ancestor = run.state().find_process(ancestor->record.parent_pid);
  return !ancestor && !is_test_process(run.state(), process);
}

const ProcessWaits& waits_of(const WaitsByPid& waits, const LiveProcess& process) {
  static const ProcessWaits unknown;
  const auto found = waits.find(process.record.pid);
  return found == waits.end() ? unknown : found->second;
}

Wait main_wait_of(const WaitsByPid& waits, const LiveProcess& process) {
  const auto& threads = waits_of(waits, process).threads;
  const auto main = threads.find(process.record.pid);
  return main == threads.end() ? Wait::other : main->second.wait;
}

ExitBlockers as_blockers(const RunState& state, const LiveProcesses& processes, bool is_certain) {
  ExitBlockers blockers;
  for (const LiveProcess* process : processes) {
    const int pid = process->record.pid;
    blockers.push_back(
        {"process", std::string(base_name(process->record.program)),
         is_left_by_test(state, *process) ? state.tests().tests_of(process->owner) : std::vector<TestId>(),
         nullptr, pid, pid, is_certain});
  }
  return blockers;
}

ExitBlockers children_left_in(const RunState& state, const LiveProcess& parent) {
  const auto is_left_child = [&](const LiveProcess& child) {
    return child.record.parent_pid == parent.record.pid && !child.is_helper && is_left_by_test(state, child);
  };
  return as_blockers(state, processes_where(state, is_left_child), false);
}

// The kernel cannot see which sockets and children were unref'd, so the likeliest cause is given.
ExitBlockers event_loop_blockers(const RunState& state, const LiveProcess& process) {
  const TestHost& host = *process.host;
  ExitBlockers listeners = host.blocking_handles("* listener", true);
  std::ranges::move(host.blocking_handles("udp *", true), std::back_inserter(listeners));
  for (ExitBlockers likeliest : {host.blocking_tasks(), listeners, children_left_in(state, process),
                                 host.blocking_handles("tcp client", false)}) {
    if (!likeliest.empty()) return likeliest;
  }
  return {};
}

std::optional<ExitWait> wait_of_test_process(const RunState& state, const LiveProcess& process, Wait wait) {
  const TestHost& host = *process.host;
  const ExitRule rule = host.runtime().conventions.exit_rule;
  const int pid = process.record.pid;
  std::optional<ExitWait> found;
  if (wait == Wait::lock && rule == ExitRule::joins_threads) {
    found = {ExitWait::Kind::threads, pid, host.blocking_threads()};
    // Once the runner is done, it can only be a thread that is older than the tests, or a deadlock.
    if (host.is_done()) return found;
  } else if (wait == Wait::event_loop && rule == ExitRule::drains_event_loop) {
    found = {ExitWait::Kind::event_loop, pid, event_loop_blockers(state, process)};
  } else if (wait == Wait::child) {
    found = {ExitWait::Kind::children, pid, children_left_in(state, process)};
  }
  return found && !found->blockers.empty() ? found : std::nullopt;
}

bool may_be_in_teardown(const LiveProcess& process, Wait wait) {
  const TestHost& host = *process.host;
  return wait == Wait::sleep || (host.has_adapter() && !host.is_done()) || host.has_shutdown_thread();
}

ExitWait wait_of_test_processes(const RunState& state, const LiveProcesses& processes,
                                const WaitsByPid& waits) {
  std::optional<ExitWait> found;
  for (const LiveProcess* process : processes) {
    const Wait wait = main_wait_of(waits, *process);
    if (may_be_in_teardown(*process, wait)) return {.pid = process->record.pid};
    if (found && !found->blockers.empty()) continue;
    if (auto own = wait_of_test_process(state, *process, wait)) found = std::move(own);
  }
  return found.value_or(ExitWait{.pid = processes.front()->record.pid});
}

// The reader will see no end of file, since every process that can write has been abandoned.
std::optional<ExitWait> wait_on_pipe(const WatchedRun& run, const WaitsByPid& waits) {
  const RunState& state = run.state();
  std::map<PipeId, LiveProcesses> writers;
  LiveProcesses readers;
  for (const LiveProcess* process :
       processes_where(state, [](const LiveProcess& each) { return !each.is_helper; })) {
    for (const PipeId pipe : waits_of(waits, *process).writes) writers[pipe].push_back(process);
    if (!is_abandoned(run, *process) && main_wait_of(waits, *process) != Wait::sleep)
      readers.push_back(process);
  }
  std::erase_if(writers, [&](const auto& entry) {
    return !std::ranges::all_of(entry.second,
                                [&](const LiveProcess* writer) { return is_abandoned(run, *writer); });
  });
  for (const LiveProcess* reader : readers) {
    for (const PipeId pipe : waits_of(waits, *reader).reads) {
      if (const auto held = writers.find(pipe); held != writers.end())
        return ExitWait{ExitWait::Kind::pipe, reader->record.pid, as_blockers(state, held->second, true)};
    }
  }
  return std::nullopt;
}

bool is_allowed_to_stay(const WatchedRun& run, const LiveProcess& process) {
  Report report{.processes = {process.record}};
  apply_allowances(report, run.settings().allow);
  return report.processes.front().allowed;
}

}  // namespace

bool is_after_tests(const RunState& state) {
  return state.tests().last_ended_seconds() && state.timed_tests().empty();
}

bool is_later_step(const RunState& state, const LiveProcess& process) {
  return process.repeat || (process.record.start_seconds >= state.tests().last_ended_seconds() &&
                            !process.is_helper && !is_left_by_test(state, process));
}

std::vector<int> pids_to_inspect(const WatchedRun& run) {
  LiveProcesses all = processes_where(run.state(), [](const LiveProcess&) { return true; });
  std::ranges::stable_partition(all,
                                [&](const LiveProcess* process) { return !is_abandoned(run, *process); });
  all.resize(std::min(all.size(), kMaxProcessesInspected));
  std::vector<int> pids;
  for (const LiveProcess* process : all) pids.push_back(process->record.pid);
  return pids;
}

bool has_worked(const WatchedRun& run, const WaitsByPid& before, const WaitsByPid& after, Nanos elapsed) {
  Nanos runnable{};
  for (const auto& [pid, process] : run.state().processes()) {
    if (is_abandoned(run, process)) continue;
    const auto& earlier = waits_of(before, process).threads;
    for (const auto& [tid, thread] : waits_of(after, process).threads) {
      if (process.host && process.host->is_left_thread(tid)) continue;
      if (thread.wait == Wait::disk) return true;
      if (const auto then = earlier.find(tid); then != earlier.end())
        runnable += thread.runnable - then->second.runnable;
    }
  }
  return runnable > elapsed / kElapsedPerWork;
}

bool is_inconclusive(const WatchedRun& run, const WaitsByPid& waits) {
  return std::ranges::any_of(run.state().processes(), [&](const auto& entry) {
    return is_test_process(run.state(), entry.second) && main_wait_of(waits, entry.second) == Wait::none;
  });
}

std::optional<ExitWait> find_exit_wait(const WatchedRun& run, const WaitsByPid& waits) {
  const RunState& state = run.state();
  const LiveProcesses testers = innermost_test_processes(state);
  if (std::ranges::none_of(testers, [](const LiveProcess* each) { return each->host->has_had_tests(); })) {
    if (auto on_pipe = wait_on_pipe(run, waits)) return on_pipe;
  }
  if (!testers.empty()) return wait_of_test_processes(state, testers, waits);
  const LiveProcesses runners =
      processes_where(state, [](const LiveProcess& each) { return !each.own_tests.empty(); });
  return runners.empty() ? std::nullopt : std::optional(ExitWait{.pid = runners.front()->record.pid});
}

std::optional<ExitWait> find_output_holders(const WatchedRun& run, const WaitsByPid& waits,
                                            const std::set<PipeId>& output) {
  const LiveProcesses holders = processes_where(run.state(), [&](const LiveProcess& process) {
    const std::set<PipeId>& writes = waits_of(waits, process).writes;
    return std::ranges::any_of(output, [&](PipeId pipe) { return writes.contains(pipe); }) &&
           !process.is_helper && !is_allowed_to_stay(run, process);
  });
  if (holders.empty()) return std::nullopt;
  return ExitWait{ExitWait::Kind::job_output, 0, as_blockers(run.state(), holders, true)};
}

}  // namespace leakwatch
