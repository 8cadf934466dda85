#include "engine/guards/run_stopper.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "judge/guards/breach.h"
#include "judge/guards/stall_reason.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kObservation = 200ms;
constexpr Nanos kKillDelayLimit = 4s;  // a dump has three
constexpr Nanos kPrintingLimit = 1500ms;
constexpr int kMaxSweeps = 16;
constexpr std::ptrdiff_t kMaxDryRunFindings = 20;

std::vector<Identity> by_interest(const RunState& state, int first_pid) {
  std::vector<const LiveProcess*> processes;
  for (const auto& [pid, process] : state.processes()) processes.push_back(&process);
  std::ranges::sort(processes, std::greater(), [&](const LiveProcess* process) {
    return std::pair(process->record.pid == first_pid, process->footprint.bytes());
  });
  std::vector<Identity> identities;
  identities.reserve(processes.size());
  for (const LiveProcess* process : processes) identities.push_back(identity_of(*process));
  return identities;
}

void add_dump(Finding& finding, const Dump& dump, Focus focus, bool is_after_tests) {
  const bool is_in_test = finding.kind == FindingKind::stall && !is_after_tests;
  const std::string why = is_in_test ? explain_stall(dump.activities, focus.pid, focus.tid) : "";
  if (!why.empty()) finding.what += ": it was " + why;
  finding.stacks = dump.stacks;
}

}  // namespace

Viewer RunStopper::authority_over(const WatchedRun& run, bool limit_is_the_hosts) const {
  return limit_is_the_hosts ? kAdmin : viewer_for(run.description().uid, machine_.agent_uid());
}

void RunStopper::save_stacks(const WatchedRun& run, const Viewer& viewer, Then<Dump> then) {
  take_dump(run, viewer, {}, kObservation, std::move(then));
}

void RunStopper::take_dump(const WatchedRun& run, const Viewer& viewer, Focus focus, Nanos observation,
                           Then<Dump> then) {
  reader_.dump_stacks({by_interest(run.state(), focus.pid), viewer, observation},
                      [focus, then = std::move(then)](Dump dump) {
                        std::ranges::stable_partition(
                            dump.stacks, [&](const Stack& stack) { return stack.tid == focus.tid; });
                        then(std::move(dump));
                      });
}

void RunStopper::stop(const WatchedRun& run, StopOrder order) {
  const RunKey key = run.key();
  if (is_stopping(key)) {
    if (order.authority.role == Role::admin && !order.dry_run) escalate(run);
    return;
  }
  Finding& reason = order.reason;
  if (order.dry_run &&
      std::ranges::count(run.guard_findings(), reason.kind, &Finding::kind) >= kMaxDryRunFindings)
    return;

  // A stalled run is left to run a moment longer, to see whether it spins.
  const bool is_growing = reason.kind != FindingKind::stall;
  const int index = order.replaces.value_or(static_cast<int>(run.guard_findings().size()));
  if (!order.dry_run) {
    stops_[key] = {index, order.authority, clock_.now(),
                   order.takes_containers || run.settings().guards.count_containers};
    if (is_growing) {
      control_.pause_growth(key, order.authority);
      for (const Identity member : members(run)) control_.send(member, SIGSTOP, order.authority);
    }
    kill_after(kKillDelayLimit, key);
  }

  const auto line = fmt::format("{}: {}{}", order.dry_run ? "dry run, not stopping" : "stopping", reason.what,
                                reason.tests.empty() ? "" : " (" + reason.tests.front() + ")");
  spdlog::warn("run {}: {}", run.description().id, printable(line));
  job_output_.tell(key, line);
  reason.severity = Severity::fatal;
  runs_.publish(run, GuardReported{index, order.dry_run ? as_dry_run(std::move(reason)) : std::move(reason)});

  take_dump(run, order.authority, order.focus, is_growing ? 0ms : kObservation,
            [this, key, index, focus = order.focus, dry_run = order.dry_run,
             is_after_tests = order.is_after_tests](const Dump& dump) {
              const WatchedRun* dumped = runs_.find(key);
              if (!dumped) return;
              amend_finding(*dumped, index,
                            [&](Finding& finding) { add_dump(finding, dump, focus, is_after_tests); });
              if (dry_run) return;
              // An idle event loop has no stack to print, and its signal would run the suite's handlers.
              if (is_after_tests && focus.tid == focus.pid) return kill_processes(*dumped);
              ask_runtime_then_kill(*dumped, focus);
            });
}

void RunStopper::amend_finding(const WatchedRun& run, int index,
                               const std::function<void(Finding&)>& change) {
  Finding finding = run.guard_findings().at(index);
  change(finding);
  runs_.publish(run, GuardReported{index, std::move(finding)});
}

// The signal ends a process that does not handle it, as was about to happen anyway. If it grows
// meanwhile, the probes end it.
void RunStopper::ask_runtime_then_kill(const WatchedRun& run, Focus focus) {
  Stop& stop = stops_.at(run.key());
  const LiveProcess* process = stop.has_killed ? nullptr : RuntimeStacks::process_to_ask(run.state(), focus);
  if (!process || control_.send(identity_of(*process), 0, stop.authority) != SignalOutcome::sent)
    return kill_processes(run);

  stop.runtime_stacks.emplace(*process);
  control_.capture_output(run.key(), process->record.pid);
  for (const int signal : {stop.runtime_stacks->signal(), SIGCONT})
    control_.send(identity_of(*process), signal, stop.authority);
  kill_after(kPrintingLimit, run.key());
}

void RunStopper::kill_after(Nanos delay, RunKey key) {
  clock_.after(delay, [this, key] {
    if (const WatchedRun* run = runs_.find(key)) kill_processes(*run);
  });
}

// The census has those whose fork was lost, and the run's state those whose main thread has exited.
std::set<Identity> RunStopper::members(const WatchedRun& run) {
  std::set<Identity> found;
  std::set<std::string_view> containers;
  if (stops_.at(run.key()).takes_containers) {
    for (const std::size_t place : run.containers().running())
      containers.insert(run.containers()[place].container.id);
  }
  for (const CensusRow& row : census_.rows(0s)) {
    if (row.run == run.key() || containers.contains(row.container)) found.insert({row.pid, row.born_ns});
  }
  for (const auto& [pid, process] : run.state().processes()) found.insert(identity_of(process));
  return found;
}

void RunStopper::kill_processes(const WatchedRun& run) {
  Stop& stop = stops_.at(run.key());
  if (std::exchange(stop.has_killed, true)) return;
  if (const auto printed = std::exchange(stop.runtime_stacks, std::nullopt)) {
    control_.capture_output(run.key(), 0);
    const std::vector<Stack> stacks = printed->stacks();
    amend_finding(run, stop.finding, [&](Finding& finding) {
      finding.stacks.insert(finding.stacks.begin(), stacks.begin(), stacks.end());
    });
  }

  // Paused first, so that none reacts to another's death.
  for (const Identity member : members(run)) control_.send(member, SIGSTOP, stop.authority);
  control_.kill_on_activity(run.key(), stop.authority);
  std::set<Identity> tried;
  ProcessesKilled killed{.sender_pid = machine_.agent_pid()};
  int spared = 0;
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const std::size_t before = tried.size();
    for (const Identity member : members(run)) {
      if (!tried.insert(member).second) continue;
      if (control_.send(member, SIGKILL, stop.authority) == SignalOutcome::denied) {
        ++spared;
      } else {
        killed.pids.push_back(member.pid);
      }
    }
    if (tried.size() == before) break;
  }
  runs_.publish(run, std::move(killed));
  if (spared == 0) return;

  const std::string line =
      fmt::format("Not stopped: {} that the run's owner may not signal, as after sudo{}.",
                  count_of(spared, "process"), stop.takes_containers ? " or in a container" : "");
  job_output_.tell(run.key(), line);
  amend_finding(run, stop.finding, [&](Finding& finding) { finding.advice = line; });
}

// What the owner could not stop must not escape the operator that way.
void RunStopper::escalate(const WatchedRun& run) {
  Stop& stop = stops_.at(run.key());
  if (stop.authority.role == Role::admin) return;
  stop.authority = kAdmin;
  stop.has_killed = false;
  kill_processes(run);
}

void RunStopper::on_tick(Nanos now) {
  const Guards& host = settings_.run.guards;
  for (const auto& [key, stop] : stops_) {
    const WatchedRun& run = *runs_.find(key);
    const auto patience = host.stall_seconds ? host.stall_seconds : host.linger_seconds;
    const bool is_stalled = patience && to_seconds(now - stop.began_at) > *patience;
    const bool is_over = passed_ceiling(host, {run.bytes_under(host), run.state().handles()}).has_value();
    if (stop.has_killed && !host.dry_run && (is_stalled || is_over)) escalate(run);
  }
}

void RunStopper::on_event(const Event& event, const WatchedRun* run) {
  if (!run || !is_stopping(run->key())) return;
  Stop& stop = stops_.at(run->key());
  if (stop.runtime_stacks && stop.runtime_stacks->take(event)) kill_after(0s, run->key());

  // Its parent was in the middle of the fork when it was killed.
  if (const auto* forked = std::get_if<Forked>(&event.what); forked && stop.has_killed) {
    if (control_.send({event.pid, forked->born_ns}, SIGKILL, stop.authority) != SignalOutcome::denied)
      runs_.publish(*run, ProcessesKilled{{event.pid}, machine_.agent_pid()});
  }
  const auto* passed = std::get_if<CeilingPassed>(&event.what);
  if (!passed || !passed->killed || stop.runtime_stacks || stop.has_killed) return;
  amend_finding(*run, stop.finding, [&](Finding& finding) {
    finding.advice = fmt::format(
        "One system call of pid {} went on taking memory, so that was killed without its stacks.", event.pid);
  });
}

void RunStopper::on_run_ending(const WatchedRun& run) {
  if (!is_stopping(run.key())) return;
  kill_processes(run);
  stops_.erase(run.key());
}

}  // namespace leakwatch
