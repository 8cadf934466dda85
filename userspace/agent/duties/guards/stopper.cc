#include "agent/duties/guards/stopper.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <csignal>

#include "judge/guards/breach.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kObservation = 200ms;
constexpr Nanos kDumpLimit = 3s;
constexpr Nanos kKillDelayLimit = kDumpLimit + 1s;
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
  for (const LiveProcess* process : processes)
    identities.push_back({process->record.pid, process->record.born_ns});
  return identities;
}

void add_dump(Finding& finding, Dump dump, Focus focus) {
  const std::string why =
      finding.kind == FindingKind::stall ? explain_stall(dump.activities, focus.pid, focus.tid) : "";
  if (!why.empty()) finding.what += ": it was " + why;
  finding.stacks = std::move(dump.stacks);
}

void send_to(Identity identity, int signal) {
  const auto process = ProcessDirectory::open(identity);
  const int error = process ? process->send(signal) : 0;
  if (error == EPERM) spdlog::error("cannot signal pid {}: the agent lacks CAP_KILL", identity.pid);
}

}  // namespace

void Stopper::save_stacks(const WatchedRun& run, Focus focus, OnDump then) {
  take_dump(run, focus, kObservation, std::move(then));
}

void Stopper::take_dump(const WatchedRun& run, Focus focus, Nanos observation, OnDump then) {
  worker_.submit(
      [processes = by_interest(run.state, focus.pid), focus, observation,
       deadline = monotonic_now() + kDumpLimit] {
        Dump dump = dump_stacks(processes, observation, std::max<Nanos>(deadline - monotonic_now(), 100ms));
        std::ranges::stable_partition(dump.stacks,
                                      [&](const Stack& stack) { return stack.tid == focus.tid; });
        return dump;
      },
      std::move(then));
}

void Stopper::stop(WatchedRun& run, Finding reason, Focus focus) {
  const bool dry_run = run.settings.guards.dry_run;
  if (is_stopping(run.key) ||
      (dry_run && std::ranges::count(run.witnessed, reason.kind, &Finding::kind) >= kMaxDryRunFindings))
    return;
  // A stalled run is left to run a moment longer, to see whether it spins.
  const bool is_growing = reason.kind != FindingKind::stall;
  if (!dry_run) {
    stopping_[run.key] = {run.witnessed.size()};
    if (is_growing) agent_.probes.freeze(run.key);
    if (is_growing) signal_all(run, SIGSTOP);
    agent_.loop.after(kKillDelayLimit, [this, key = run.key] {
      if (WatchedRun* late = agent_.runs.find(key)) end_processes(*late);
    });
  }

  const auto line = fmt::format("{}: {}{}", dry_run ? "dry run, not stopping" : "stopping", reason.what,
                                reason.tests.empty() ? "" : " (" + reason.tests.front() + ")");
  spdlog::warn("run {}: {}", run.state.description().id, printable(line));
  agent_.runs.tell(run, line);
  reason.severity = Severity::fatal;
  run.witnessed.push_back(dry_run ? as_dry_run(std::move(reason)) : std::move(reason));

  take_dump(run, focus, is_growing ? 0ms : kObservation,
            [this, key = run.key, place = run.witnessed.size() - 1, focus, dry_run](Dump dump) {
              WatchedRun* dumped = agent_.runs.find(key);
              if (!dumped) return;
              add_dump(dumped->witnessed.at(place), std::move(dump), focus);
              if (!dry_run) ask_runtime_then_end(*dumped, focus);
            });
}

// The census has those whose fork was lost, and the run's state those whose main thread has exited.
std::vector<Identity> Stopper::members(const WatchedRun& run) {
  std::set<Identity> found;
  for (const CensusRow& row : agent_.census(0s)) {
    if (row.run == run.key) found.insert({row.pid, row.born_ns});
  }
  for (const auto& [pid, process] : run.state.processes()) found.insert({pid, process.record.born_ns});
  return {found.begin(), found.end()};
}

void Stopper::signal_all(const WatchedRun& run, int signal) {
  for (const Identity member : members(run)) send_to(member, signal);
}

void Stopper::end_processes(WatchedRun& run) {
  if (std::exchange(stopping_.at(run.key).ended, true)) return;
  add_runtime_stacks(run);
  signal_all(run, SIGSTOP);  // so that none reacts to another's death
  agent_.probes.doom(run.key);
  std::set<Identity> killed;
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    const std::size_t before = killed.size();
    for (const Identity member : members(run)) {
      if (killed.insert(member).second) send_to(member, SIGKILL);
    }
    if (killed.size() == before) break;
  }
}

void Stopper::on_event(const Event& event, WatchedRun* run) {
  if (!run || !is_stopping(run->key)) return;
  hear_runtime(event, *run);
  const Stop& stop = stopping_.at(run->key);
  // Its parent was in the middle of the fork when it was killed.
  if (const auto* forked = std::get_if<Forked>(&event.what); forked && stop.ended) {
    send_to({event.pid, forked->born_ns}, SIGKILL);
  }
  if (const auto* passed = std::get_if<CeilingPassed>(&event.what);
      passed && passed->killed && !stop.asked_runtime) {
    run->witnessed.at(stop.finding).advice = fmt::format(
        "One system call of pid {} went on taking memory, so that was killed without its stacks.", event.pid);
  }
}

Duty::Epilogue Stopper::on_run_ending(WatchedRun& run) {
  if (!is_stopping(run.key)) return nullptr;
  end_processes(run);
  stopping_.erase(run.key);
  // They have had their signal, though some may take a while to go.
  return [](const WatchedRun&, Facts& facts) {
    for (Process& process : facts.report.processes) {
      if (process.ending.kind != EndingKind::running) continue;
      process.ending = {EndingKind::signaled, std::nullopt, SIGKILL, getpid(), "leakwatch"};
    }
  };
}

}  // namespace leakwatch
