// Stopper: has a runtime print its own stacks, which native frames do not show, before its run is ended.
#include <algorithm>
#include <csignal>

#include "agent/duties/guards/stopper.h"
#include "model/text.h"
#include "runners/printed_stacks.h"

namespace leakwatch {
namespace {

constexpr Nanos kPrintingLimit = 1500ms;
constexpr std::size_t kMaxPrintedBytes = 1 << 20;

// The process in focus if it can print them, else the largest with a test that can.
const LiveProcess* process_to_ask(const RunState& state, Focus focus) {
  const LiveProcess* best = nullptr;
  const auto rank = [&](const LiveProcess& process) {
    return std::pair(process.record.pid == focus.pid, process.footprint.bytes());
  };
  for (const auto& [pid, process] : state.processes()) {
    const bool can = runtime_of(process.program).stack_signal != 0 && !state.tests_behind(process).empty();
    if (can && (!best || rank(process) > rank(*best))) best = &process;
  }
  return best;
}

}  // namespace

// The signal ends a process that does not handle it, as was about to happen anyway. If it grows
// meanwhile, the probes end it.
void Stopper::ask_runtime_then_end(WatchedRun& run, Focus focus) {
  Stop& stop = stopping_.at(run.key);
  const LiveProcess* process = stop.ended ? nullptr : process_to_ask(run.state, focus);
  const auto directory =
      process ? ProcessDirectory::open({process->record.pid, process->record.born_ns}) : std::nullopt;
  if (!directory) return end_processes(run);

  stop.asked_pid = process->record.pid;
  stop.asked_runtime = &runtime_of(process->program);
  agent_.probes.overhear(run.key, stop.asked_pid);
  directory->send(stop.asked_runtime->stack_signal);
  directory->send(SIGCONT);
  agent_.loop.after(kPrintingLimit, [this, key = run.key] {
    if (WatchedRun* late = agent_.runs.find(key)) end_processes(*late);
  });
}

void Stopper::hear_runtime(const Event& event, WatchedRun& run) {
  Stop& stop = stopping_.at(run.key);
  if (event.pid != stop.asked_pid) return;
  bool is_over = std::holds_alternative<Exited>(event.what);
  if (const auto* boundary = std::get_if<Boundary>(&event.what);
      boundary && boundary->channel == Channel::output) {
    if (stop.printed.size() < kMaxPrintedBytes) stop.printed += boundary->text;
    is_over = std::ranges::any_of(stop.asked_runtime->stack_end_phrases,
                                  [&](std::string_view phrase) { return contains(boundary->text, phrase); });
  }
  if (!is_over) return;
  agent_.loop.post([this, key = run.key] {
    if (WatchedRun* heard = agent_.runs.find(key)) end_processes(*heard);
  });
}

void Stopper::add_runtime_stacks(WatchedRun& run) {
  const Stop& stop = stopping_.at(run.key);
  if (!stop.asked_runtime) return;
  agent_.probes.overhear(run.key, 0);
  std::vector<Stack>& stacks = run.witnessed.at(stop.finding).stacks;
  const auto printed = parse_printed_stacks(stop.printed, *stop.asked_runtime, stop.asked_pid);
  stacks.insert(stacks.begin(), printed.begin(), printed.end());
}

}  // namespace leakwatch
