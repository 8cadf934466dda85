#include "engine/incidents/black_box.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace leakwatch {
namespace {

// A power cut loses this much, and the time that the write takes.
constexpr Nanos kSaveInTrouble = 600ms;
constexpr Nanos kSaveInCalm = 7500ms;
constexpr Nanos kFineSamplingAfterEvent = 20s;
constexpr std::size_t kMaxUnsavedIncidents = 64;

TestSpan span_of_test(const WatchedRun& run, TestId id, Nanos now) {
  const RunState& state = run.state();
  const Test& test = state.tests()[id];
  return {.run = run.description().id,
          .name = test.name,
          .pid = test.pid,
          .time = to_seconds(state.started()) + test.start_seconds,
          .seconds = state.tests().is_running(id) ? state.seconds_at(now) - test.start_seconds : test.seconds,
          .finished = test.finished,
          .peak_bytes = test.peak_bytes,
          .kept_bytes = std::max<Bytes>(0, test.end_bytes - test.start_bytes)};
}

}  // namespace

BlackBox::BlackBox(const RunTable& runs, const MemoryWatch& memory, HistoryStore& store, Clock& clock,
                   bool saves_at_once)
    : runs_(runs),
      memory_(memory),
      store_(store),
      clock_(clock),
      saved_at_(clock.now() - (saves_at_once ? kSaveInCalm : 0ns)),
      has_begun_saving_(saves_at_once) {}

void BlackBox::on_event(const Event& event, const WatchedRun*) {
  if (std::holds_alternative<MemorySampled>(event.what)) add_frame(unbalanced_frame_at(event.time));
}

void BlackBox::on_tick(Nanos now) {
  sampling_finely_ = event_at_ && now - *event_at_ < kFineSamplingAfterEvent;
  const bool due = !saving_ && now - saved_at_ >= (unsaved_.empty() ? kSaveInCalm : kSaveInTrouble);
  for (const WatchedRun& run : runs_.all()) note_tests(run, now, due);
  if (due) save(now);
}

void BlackBox::on_run_ending(const WatchedRun& run) {
  note_tests(run, clock_.now(), true);
  cursors_.erase(run.key());
}

void BlackBox::on_stop() {
  if (has_begun_saving_ || !unsaved_.empty()) save(clock_.now());
}

void BlackBox::mark_event(Nanos now) {
  buffer_.mark_event(to_seconds(now));
  if (!std::exchange(sampling_finely_, true)) {
    saved_at_ = now - kSaveInTrouble;
    clock_.tick_soon();
  }
  event_at_ = now;
}

// The runs' figures are exact and the host's are up to a sample old, so the host's give way.
void BlackBox::record_worst(Nanos now) {
  HostFrame frame = unbalanced_frame_at(now);
  const HostMemory& host = memory_.scopes().host();
  Bytes held = 0;
  for (const HeldShare& share : frame.shares) held += std::max<Bytes>(share.bytes, 0);
  HostPoint& point = frame.point;
  point.available_bytes = std::min(
      point.available_bytes, std::max<Bytes>(host.sample.capacity_bytes + point.swap_used_bytes - held, 0));
  point.swap_used_bytes =
      std::max(point.swap_used_bytes, std::min(held - host.sample.capacity_bytes, host.swap_total_bytes));
  add_frame(std::move(frame));
}

void BlackBox::keep(StoredIncident incident) {
  const std::string id = incident.incident.id;
  if (unsaved_.size() < kMaxUnsavedIncidents || unsaved_.contains(id)) unsaved_[id] = std::move(incident);
}

HostFrame BlackBox::unbalanced_frame_at(Nanos now) const {
  const HostMemory& host = memory_.scopes().host();
  const MemorySample& sample = host.sample;
  HostFrame frame{
      {to_seconds(now), sample.available_bytes, sample.swap_used_bytes, memory_.scopes().host_pressure()}};
  for (const WatchedRun& run : runs_.all()) {
    const Run& about = run.description();
    frame.shares.push_back({{HolderKind::run, about.command, about.id, run.root_pid(), about.job, about.uid},
                            run.state().memory_bytes(),
                            run.state().handles()});
    for (const std::size_t place : run.containers().running()) {
      const Party party = holding_of_container(run, run.containers()[place], memory_.containers()).party;
      frame.shares.push_back(
          {{HolderKind::container, party.command, about.id, std::nullopt, about.job, about.uid, party.test},
           party.bytes});
    }
  }
  std::map<std::pair<std::string, std::optional<unsigned>>, Bytes> shared_by_run;
  for (const Party& party : memory_.shared_memory())
    shared_by_run[{party.run.value_or(""), party.uid}] += party.bytes;
  for (const auto& [run, bytes] : shared_by_run) {
    frame.shares.push_back(
        {{.kind = HolderKind::process, .label = "tmpfs and segments of run " + run.first, .uid = run.second},
         bytes});
  }
  Bytes others = memory_.holders().bytes_outside_runs();
  for (const Party& party : memory_.holders().largest_outside_runs()) {
    const std::string place =
        party.container.empty() ? "" : " in " + container_label(party.container, party.image);
    frame.shares.push_back(
        {{.kind = HolderKind::process, .label = party.command + place, .pid = party.pid, .uid = party.uid},
         party.bytes});
    others -= party.bytes;
  }
  frame.shares.push_back({{.label = "other processes"}, others});
  frame.shares.push_back({{.label = "kernel"}, host.kernel_bytes});
  return frame;
}

void BlackBox::add_frame(HostFrame frame) {
  const Bytes capacity = memory_.scopes().host().sample.capacity_bytes;
  balance_shares(frame.shares, capacity - frame.point.available_bytes + frame.point.swap_used_bytes);
  buffer_.add(std::move(frame));
}

// Each test is noted when it has ended, and with every save while it runs.
void BlackBox::note_tests(const WatchedRun& run, Nanos now, bool running_too) {
  TestCursor& cursor = cursors_[run.key()];
  const TestTable& tests = run.state().tests();
  while (cursor.next < std::ssize(tests.all())) cursor.running.push_back(cursor.next++);
  std::erase_if(cursor.running, [&](TestId id) {
    const bool ended = !tests.is_running(id);
    if (ended || running_too) buffer_.add(span_of_test(run, id, now));
    return ended;
  });
}

void BlackBox::save(Nanos now) {
  saved_at_ = now;
  saving_ = has_begun_saving_ = true;
  std::vector<StoredIncident> incidents;
  for (auto& [id, incident] : std::exchange(unsaved_, {})) incidents.push_back(std::move(incident));
  std::ranges::sort(incidents, {}, [](const StoredIncident& stored) { return stored.incident.started_at; });
  store_.save(buffer_.take(), incidents, memory_.scopes().host(),
              [this, incidents](const Result<>& saved) { on_saved(saved, incidents); });
}

// Samples that could not be written are lost, but an incident is tried again.
void BlackBox::on_saved(const Result<>& saved, std::vector<StoredIncident> incidents) {
  saving_ = false;
  if (!saved && !failing_) spdlog::error("the black box cannot be written: {}", saved.error().message);
  if (saved && failing_) spdlog::info("the black box is being written again");
  failing_ = !saved;
  for (StoredIncident& stored : incidents) {
    if (failing_ && !unsaved_.contains(stored.incident.id)) keep(std::move(stored));
  }
}

}  // namespace leakwatch
