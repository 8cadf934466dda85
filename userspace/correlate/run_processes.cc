// RunState: processes as they start, change program and end.
#include <fmt/format.h>

#include <algorithm>

#include "correlate/run_state.h"
#include "model/text.h"
#include "settings/job.h"

namespace leakwatch {
namespace {

// Past the first limit, only processes that ran tests, grew large or were killed are listed.
constexpr std::size_t kMaxOrdinaryRecords = 2000;
constexpr std::size_t kMaxRecords = 10'000;
constexpr std::size_t kMaxDeaths = 1000;
constexpr Bytes kLargeProcess = 64 * kMiB;
constexpr std::size_t kMaxCommandLength = 400;

}  // namespace

LiveProcess& RunState::add_process(const Event& event, int parent_pid, int parent_tid,
                                   std::uint64_t born_ns) {
  if (const auto stale = live_.find(event.pid); stale != live_.end()) remove_process(stale->second, event);
  LiveProcess& process = live_[event.pid];
  process.id = next_process_id_++;
  process.record = {.pid = event.pid,
                    .parent_pid = parent_pid,
                    .born_ns = born_ns,
                    .start_seconds = seconds_at(event.time)};

  const auto found = live_.find(parent_pid);
  if (found == live_.end() || parent_pid == event.pid) return process;
  LiveProcess& parent = found->second;
  process.program = parent.program;
  process.record.program = parent.record.program;
  process.record.command = parent.record.command;
  process.record.title = parent.record.title;

  process.started_by_repeat = parent.repeat ? parent.repeat : parent.started_by_repeat;
  if (process.started_by_repeat) return process;
  process.worker = parent.worker;

  const Owner in_parent = parent.host ? parent.host->owner_for(parent_tid) : Owner{};
  process.owner = in_parent.is_phase() ? parent.owner : in_parent;
  process.guardian = in_parent.is_phase() ? parent.guardian_of_children() : parent.host;
  // A fork server forks for whichever test is running, and not for the one that happened to start it.
  if (parent.is_helper && parent.guardian) process.owner = parent.guardian->owner_for(0);
  if (process.owner.kind == Owner::Kind::test) process.record.test = tests_[process.owner.index].name;
  if (process.guardian) {
    process.guardian->children().acquire(process.id, {event.pid, process.program.path}, process.owner,
                                         event.time);
  }
  return process;
}

void RunState::set_program(LiveProcess& process, const Program& program) {
  process.program = program;
  process.record.program = program.path;
  process.record.title = program.title;
  process.record.command =
      program.arguments.empty() ? program.path : masked_command(program.arguments, kMaxCommandLength);
  if (auto* child = process.as_child()) child->program = program.path;
}

void RunState::on(const Event& event, const Forked& forked) {
  LiveProcess& process = add_process(event, forked.parent_pid, forked.parent_tid, forked.born_ns);
  move(process, forked.levels, event, false);
  charge(process, {.processes_started = 1}, event, false);
  const auto parent = live_.find(forked.parent_pid);
  if (parent == live_.end()) return;
  // Podman's monitor forks to leave its session, and is the same helper after that.
  if (parent->second.is_helper && base_name(process.program.path) == "conmon") note_helper(process);
  if (forked.levels.inherited_bytes > 0) parent->second.forks.insert(event.pid);
  if (const auto test = std::exchange(parent->second.next_child, {}))
    become_test(process, test->runner, test->name, event);
}

void RunState::on(const Event& event, const Adopted& adopted) {
  LiveProcess& process = add_process(event, adopted.parent_pid, 0, adopted.born_ns);
  set_program(process, adopted.program);
  move(process, adopted.levels, event, false);
  recognise(process, {}, event);
}

void RunState::on(LiveProcess& process, const Event& event, const Executed& executed) {
  const Bytes before = process.footprint.bytes();
  const Program previous = std::move(process.program);
  set_program(process, executed.program);
  note_helper(process);
  process.decoder = {};
  process.memory = {};
  move(process, executed.levels, event, false);
  leave_forks(process, before, event);
  if (!process.is_in_repeat()) recognise(process, previous, event);
}

void RunState::on(LiveProcess& process, const Event& event, const Renamed& renamed) {
  if (event.tid == event.pid) process.record.title = renamed.title;
  if (process.host) process.host->on_thread_renamed(event.tid, renamed.title, event.time);
}

void RunState::on(LiveProcess& process, const Event& event, const Exited& exited) {
  move(process, exited.levels, event, false);
  use(process, exited.usage, event);
  const bool killed_for_memory = process.record.ending.kind == EndingKind::oom_killed;
  if (!killed_for_memory || exited.ending.kind != EndingKind::signaled) process.record.ending = exited.ending;
  remove_process(process, event);
}

void RunState::on(const Event&, const MemoryKill& kill) {
  const auto victim = live_.find(kill.victim.pid);
  if (victim != live_.end() && !kill.by_daemon)
    victim->second.record.ending = {EndingKind::oom_killed, std::nullopt, 9};
}

void RunState::remove_process(LiveProcess& process, const Event& event) {
  Process& record = process.record;
  record.seconds = seconds_at(event.time) - record.start_seconds;

  std::vector<TestId> unfinished;
  std::optional<FatalThread> fatal_thread;
  if (process.host) {
    const TestHost::Moment moment = moment_of(process, event);
    follow(process, process.decoder.decode(record.ending), moment);
    if (record.ending.tid) fatal_thread = process.host->fatal_thread(*record.ending.tid, moment.seconds);
    unfinished = process.host->exit(moment, record.ending.status != 0);
  }
  const bool killed_for_memory = record.ending.kind == EndingKind::oom_killed;
  const bool at_heap_limit =
      process.decoder.is_at_heap_limit() && record.ending.status != 0 && !killed_for_memory;
  // Where the process is the test, its end is the runner's to judge, unless memory was the cause.
  const bool died = !unfinished.empty() || killed_for_memory || (at_heap_limit && !process.own_tests.empty());
  if (died && !process.is_in_repeat() && deaths_.size() < kMaxDeaths) {
    deaths_.push_back({record, unfinished.empty() ? tests_.tests_of(process.owner) : unfinished});
    if (record.ending.kind == EndingKind::oom_killed) deaths_.back().origins = process.memory.origins();
    deaths_.back().at_heap_limit = at_heap_limit;
    if (!at_heap_limit) deaths_.back().thread = std::move(fatal_thread);
  }
  if (process.guardian) process.guardian->on_child_ended(process.id, event.time);
  orphan_children(process);
  keep_record(process);

  const Bytes held = process.footprint.bytes();
  move(process, Levels{}, event, held >= kMiB);
  leave_forks(process, held, event);
  end_own_tests(process, event);
  leave_worker(process);
  live_.erase(event.pid);
}

// The process has given up its memory. Pages that it shared with its forks now count for one of them.
void RunState::leave_forks(LiveProcess& process, Bytes bytes, const Event& event) {
  if (const auto parent = live_.find(process.record.parent_pid); parent != live_.end()) {
    parent->second.forks.erase(process.record.pid);
  }
  LiveProcess* heir = nullptr;
  for (const int pid : std::exchange(process.forks, {})) {
    const auto fork = live_.find(pid);
    if (fork == live_.end()) continue;
    if (!heir || fork->second.footprint.inherited_bytes() > heir->footprint.inherited_bytes())
      heir = &fork->second;
  }
  if (heir) update_footprint(*heir, event, false, [&](Footprint& footprint) { footprint.take_over(bytes); });
}

void RunState::keep_record(const LiveProcess& process) {
  const bool notable = process.host || process.record.peak_bytes >= kLargeProcess ||
                       process.record.ending.kind != EndingKind::exited;
  if (ended_.size() < (notable ? kMaxRecords : kMaxOrdinaryRecords)) ended_.push_back(process.record);
}

}  // namespace leakwatch
