#include "engine/run/watched_run.h"

#include <csignal>

#include "engine/run/container_evidence.h"
#include "engine/run/resumed.h"
#include "engine/run/shared_memory.h"

namespace leakwatch {

WatchedRun::WatchedRun(const Event& event, const RunBegan& began)
    : key_(event.run),
      state_(began.description, event.time),
      settings_(began.settings),
      is_recorded_(began.is_recorded),
      root_pid_(event.pid) {}

void WatchedRun::apply(const Event& event) {
  state_.apply(event);
  std::visit(
      [&](const auto& what) {
        if constexpr (requires { this->on(event, what); }) this->on(event, what);
        if constexpr (requires { ports_.on(state_, event, what); }) ports_.on(state_, event, what);
        if constexpr (requires { containers_.on(state_, event, what); }) containers_.on(state_, event, what);
      },
      event.what);
}

std::optional<Identity> WatchedRun::root() const {
  const LiveProcess* process = root_ended_at_ ? nullptr : state_.find_process(root_pid_);
  return process ? std::optional(identity_of(*process)) : std::nullopt;
}

void WatchedRun::on(const Event& event, const Exited& exited) {
  if (event.pid != root_pid_ || root_ended_at_) return;
  root_ended_at_ = event.time;
  const Ending& ending = exited.ending;
  state_.description().exit_status = ending.signal ? std::optional(128 + *ending.signal) : ending.status;
}

void WatchedRun::on(const Event& event, const LeftRun&) {
  state_.apply({event.time, key_, event.pid, event.pid, Exited{.ending = {EndingKind::exited, 0}}});
  if (event.pid == root_pid_ && !root_ended_at_) root_ended_at_ = event.time;
}

void WatchedRun::on(const Event& event, const LimitHit& hit) {
  if (const LiveProcess* process = state_.find_process(event.pid)) refused_calls_.note(hit, state_, *process);
}

void WatchedRun::on(const Event&, const RunDescribed& described) {
  Run& run = state_.description();
  if (run.command.empty()) run.command = described.command;
  run.directory = described.directory;
  run.job = described.job;
  if (described.settings) settings_ = *described.settings;
  if (!described.gap.empty()) run.gaps.push_back(described.gap);
}

void WatchedRun::on(const Event&, const EarlierTests& batch) {
  if (!earlier_ || earlier_->tests.size() > TestTable::kMaxTests) return;
  earlier_->tests.insert(earlier_->tests.end(), batch.tests.begin(), batch.tests.end());
}

void WatchedRun::on(const Event&, const GuardReported& reported) {
  if (reported.index == std::ssize(guard_findings_)) guard_findings_.emplace_back();
  if (reported.index >= 0 && reported.index < std::ssize(guard_findings_))
    guard_findings_[reported.index] = reported.finding;
}

void WatchedRun::on(const Event& event, const RunEnded& ended) {
  ended_at_ = event.time;
  if (ended.gap.empty()) return;
  state_.description().partial = true;
  state_.description().gaps.push_back(ended.gap);
}

void WatchedRun::on(const Event&, const SharedMemoryLeft& batch) {
  if (shared_memory_left_.size() >= state_.shared_objects().size()) return;
  shared_memory_left_.insert(shared_memory_left_.end(), batch.objects.begin(), batch.objects.end());
}

void WatchedRun::mark_killed(std::vector<Process>& processes) const {
  std::map<int, int> senders;
  for (const ProcessesKilled& kill : kills_) {
    for (const int pid : kill.pids) senders[pid] = kill.sender_pid;
  }
  for (Process& process : processes) {
    const auto sender = senders.find(process.pid);
    if (process.ending.kind == EndingKind::running && sender != senders.end())
      process.ending = {EndingKind::signaled, std::nullopt, SIGKILL, sender->second, "leakwatch"};
  }
}

RunEvidence WatchedRun::evidence(Nanos now) const {
  RunEvidence evidence{state_.facts(ended_at_ ? root_ended_at_.value_or(*ended_at_) : now), settings_,
                       guard_findings_};
  Report& report = evidence.facts.report;
  report.run.live = !ended_at_;
  for (const auto& [cause, count] : losses_) report.run.losses[cause] += count;
  mark_killed(report.processes);
  if (auto& parallelism = report.run.parallelism; parallelism && memory_room_) {
    parallelism->scope = memory_room_->scope;
    parallelism->room_bytes = memory_room_->bytes;
  }
  add_shared_memory_left(evidence.facts, state_, shared_memory_left_);
  std::ranges::move(refused_calls_.findings(), std::back_inserter(evidence.live_findings));
  add_ports_and_disks(evidence, ports_, disks_);
  add_containers(evidence, containers_);
  if (earlier_) add_earlier_part(evidence, *earlier_);
  return evidence;
}

}  // namespace leakwatch
