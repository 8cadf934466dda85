#include "agent/duties/pressure/black_box.h"

#include <spdlog/spdlog.h>

#include "agent/duties/measuring/shared_memory_watch.h"
#include "kernel/machine.h"

namespace leakwatch {
namespace {

// A power cut loses this much, and the time that the write takes.
constexpr Nanos kSaveInTrouble = 600ms;
constexpr Nanos kSaveInCalm = 7500ms;

constexpr Nanos kPruneEvery = 10min;
constexpr Nanos kFineSamplingAfterEvent = 20s;
constexpr std::size_t kMaxUnsavedIncidents = 64;

ClockReading read_clocks(Nanos now) { return {to_seconds(now), unix_now() - to_seconds(monotonic_now())}; }

TestSpan span_of_test(const WatchedRun& run, TestId id, Nanos now) {
  const Test& test = run.state.tests()[id];
  const bool running = run.state.tests().is_running(id);
  return {.run = run.state.description().id,
          .name = test.name,
          .pid = test.pid,
          .time = to_seconds(run.state.started()) + test.start_seconds,
          .seconds = running ? run.state.seconds_at(now) - test.start_seconds : test.seconds,
          .finished = test.finished,
          .peak_bytes = test.peak_bytes,
          .kept_bytes = std::max<Bytes>(0, test.end_bytes - test.start_bytes)};
}

void log_recovery(const Result<std::vector<Incident>>& down) {
  if (!down) return spdlog::error("cannot complete the last boot's incidents: {}", down.error().message);
  for (const Incident& incident : *down) {
    spdlog::warn("the host went down without shutting down; see `leakwatch export {}`", incident.id);
  }
}

}  // namespace

BlackBox::BlackBox(Agent& agent, const MemoryWatch& memory)
    : agent_(agent), memory_(memory), recorder_{boot_id(), host_name(), boot_id(), ::getpid()} {
  // A job's own agent writes nothing until it has run for a while, or has seen trouble.
  if (agent.role != AgentRole::service) recorder_.source += "/" + random_id(8);
  saved_at_ = monotonic_now() - (recorder_.is_service() ? kSaveInCalm : 0ns);
  agent.archive.submit(
      [recorder = recorder_](Database& database) { return recover_black_box(database, recorder); },
      log_recovery);
}

void BlackBox::on_tick(Nanos now) {
  reel_.add(frame_at(now));
  sampling_finely_ = event_at_ && now - *event_at_ < kFineSamplingAfterEvent;
  const bool due = !saving_ && now - saved_at_ >= (unsaved_.empty() ? kSaveInCalm : kSaveInTrouble);
  for (const auto& [key, run] : agent_.runs.all()) note_tests(*run, now, due);
  if (due) save(now);
}

Duty::Epilogue BlackBox::on_run_ending(WatchedRun& run) {
  note_tests(run, monotonic_now(), true);
  cursors_.erase(run.key);
  return nullptr;
}

void BlackBox::on_stop() {
  if (!recorder_.is_service() && !has_saved_ && unsaved_.empty()) return;
  save(monotonic_now());
  agent_.archive.submit([recorder = recorder_](Database& database) { return sign_off(database, recorder); },
                        [](const Result<>&) {});
}

void BlackBox::mark_event(Nanos now) {
  reel_.mark_event(to_seconds(now));
  if (!sampling_finely_) saved_at_ = now - kSaveInTrouble;
  if (!std::exchange(sampling_finely_, true)) agent_.tick_soon();
  event_at_ = now;
}

void BlackBox::keep(StoredIncident incident) {
  const std::string id = incident.incident.id;
  if (unsaved_.size() < kMaxUnsavedIncidents || unsaved_.contains(id)) unsaved_[id] = std::move(incident);
}

HostFrame BlackBox::frame_at(Nanos now) const {
  const MemorySample& host = memory_.host().sample;
  HostFrame frame{{to_seconds(now), host.available_bytes, host.swap_used_bytes, memory_.host_pressure()}};
  for (const auto& [key, run] : agent_.runs.all()) {
    const Run& about = run->state.description();
    frame.shares.push_back({{HolderKind::run, about.command, about.id, run->root_pid, about.job, about.uid},
                            run->state.memory_bytes(),
                            run->state.handles()});
  }
  std::map<std::pair<std::string, std::optional<unsigned>>, Bytes> shared_by_run;
  for (const Holding& holding : agent_.duty<SharedMemoryWatch>()->holdings()) {
    shared_by_run[{*holding.party.run, holding.party.uid}] += holding.party.bytes;
  }
  for (const auto& [run, bytes] : shared_by_run) {
    frame.shares.push_back(
        {{.kind = HolderKind::process, .label = "tmpfs and segments of run " + run.first, .uid = run.second},
         bytes});
  }
  Bytes others = memory_.holders().bytes_outside_runs();
  for (const Party& party : memory_.holders().largest_outside_runs()) {
    frame.shares.push_back(
        {{.kind = HolderKind::process, .label = party.command, .pid = party.pid, .uid = party.uid},
         party.bytes});
    others -= party.bytes;
  }
  frame.shares.push_back({{.label = "other processes"}, others});
  frame.shares.push_back({{.label = "kernel"}, memory_.host().kernel_bytes});
  balance_shares(frame.shares, host.capacity_bytes - host.available_bytes + host.swap_used_bytes);
  return frame;
}

// Each test is noted when it has ended, and with every recording while it runs.
void BlackBox::note_tests(const WatchedRun& run, Nanos now, bool running_too) {
  TestCursor& cursor = cursors_[run.key];
  const TestTable& tests = run.state.tests();
  while (cursor.next < std::ssize(tests.all())) cursor.running.push_back(cursor.next++);
  std::erase_if(cursor.running, [&](TestId id) {
    const bool ended = !tests.is_running(id);
    if (ended || running_too) reel_.add(span_of_test(run, id, now));
    return ended;
  });
}

void BlackBox::save(Nanos now) {
  saved_at_ = now;
  saving_ = has_saved_ = true;
  recorder_.total_bytes = memory_.host().sample.capacity_bytes;
  recorder_.swap_total_bytes = memory_.host().swap_total_bytes;
  std::vector<StoredIncident> incidents;
  for (auto& [id, incident] : std::exchange(unsaved_, {})) incidents.push_back(std::move(incident));
  std::ranges::sort(incidents, {}, [](const StoredIncident& stored) { return stored.incident.started_at; });
  agent_.archive.submit(
      [recorder = recorder_, clocks = read_clocks(now), recording = reel_.take(), incidents](
          Database& database) { return save_black_box(database, recorder, clocks, recording, incidents); },
      [this, incidents](const Result<>& saved) mutable { on_saved(saved, std::move(incidents)); });
  prune(now);
}

// A recording that could not be written is lost, but an incident is tried again.
void BlackBox::on_saved(const Result<>& saved, std::vector<StoredIncident> incidents) {
  saving_ = false;
  if (!saved && !failing_) spdlog::error("the black box cannot be written: {}", saved.error().message);
  if (saved && failing_) spdlog::info("the black box is being written again");
  failing_ = !saved;
  for (StoredIncident& stored : incidents) {
    if (failing_ && !unsaved_.contains(stored.incident.id)) keep(std::move(stored));
  }
}

void BlackBox::prune(Nanos now) {
  if (now < prune_at_) return;
  prune_at_ = now + kPruneEvery;
  agent_.archive.submit(
      [recorder = recorder_, clocks = read_clocks(now), limits = agent_.settings.store](Database& database) {
        return prune_black_box(database, recorder, clocks, limits);
      },
      [](const Result<>& pruned) {
        if (!pruned) spdlog::warn("the black box cannot be pruned: {}", pruned.error().message);
      });
}

}  // namespace leakwatch
