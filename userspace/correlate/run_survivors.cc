// RunState: processes that outlive the run, and the runtimes' own helpers, which may.
#include <fmt/format.h>

#include <algorithm>

#include "correlate/run_state.h"

namespace leakwatch {
namespace {

constexpr int kFirstSignalStatus = 128;
constexpr int kMaxAncestorsSearched = 64;
constexpr std::size_t kMaxContainersKnown = 5000;

bool runs_tests(const LiveProcess& process) {
  return (process.host && process.host->has_had_tests()) || !process.own_tests.empty();
}

}  // namespace

void RunState::note_helper(LiveProcess& process) {
  const HelperProcess* helper = find_helper(fmt::format("{}", fmt::join(process.program.arguments, " ")));
  process.is_helper = helper != nullptr;
  if (!helper || !process.guardian) return;
  process.guardian->children().forget(process.id);
  process.guardian->excuse_pipes(process.owner, helper->pipes);
}

// A runner that catches the signal exits with the status that a shell would give.
void RunState::orphan_children(const LiveProcess& parent) {
  const Ending& ending = parent.record.ending;
  if (ending.kind == EndingKind::exited && ending.status <= kFirstSignalStatus) return;
  for (auto& [pid, child] : live_) {
    if (child.record.parent_pid != parent.record.pid) continue;
    child.parent_was_killed = true;
    // It is to be blamed on its own tests, and not on the runner that stood in for them.
    if (runs_tests(child) && !parent.own_tests.empty() && child.guardian == parent.own_tests.back().host)
      child.guardian->children().forget(child.id);
  }
}

bool RunState::is_or_descends_from(const LiveProcess& process, bool LiveProcess::*mark) const {
  const LiveProcess* ancestor = &process;
  for (int depth = 0; ancestor && depth < kMaxAncestorsSearched; ++depth) {
    if (ancestor->*mark) return true;
    ancestor = find_process(ancestor->record.parent_pid);
  }
  return false;
}

void RunState::on(const Event&, const ContainerStarted& started) {
  if (started_containers_.size() < kMaxContainersKnown) started_containers_.insert(started.id);
}

// Those that a finished test started are reported by the process that ran it.
void RunState::add_survivors(Facts& facts) const {
  if (!run_.exit_status) return;
  std::map<ProcessId, const LiveProcess*> in_order;
  for (const auto& [pid, process] : live_) in_order[process.id] = &process;
  for (const auto& [id, process] : in_order) {
    const auto* as_child = process->guardian ? process->guardian->children().find(id) : nullptr;
    if (as_child && !as_child->owner.is_phase() && !tests_.is_running(as_child->owner)) continue;
    if (process->is_in_repeat() || is_or_descends_from(*process, &LiveProcess::is_helper)) continue;
    if (started_containers_.contains(process->program.container)) continue;  // that is what was left
    const std::vector<TestId> tests = tests_behind(*process);
    facts.leftovers.push_back(
        {.kind = FindingKind::processes,
         .blame = {tests.empty() ? Phase::start_up : Phase::test, tests},
         .type = "process",
         .target = process->record.program,
         .bytes = process->footprint.bytes(),
         .outlived_run = true,
         .runner_was_killed =
             runs_tests(*process) && is_or_descends_from(*process, &LiveProcess::parent_was_killed),
         .taken_seconds = process->record.start_seconds});
  }
}

}  // namespace leakwatch
