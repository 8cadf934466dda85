#include "correlate/container_ledger.h"

#include <algorithm>

namespace leakwatch {

ContainerLedger::Entry* ContainerLedger::entry_of(const std::string& id) {
  const auto found = latest_.find(id);
  return found == latest_.end() ? nullptr : &entries_[found->second];
}

const ContainerFacts* ContainerLedger::find(const std::string& id) const {
  const auto found = latest_.find(id);
  return found == latest_.end() ? nullptr : &entries_[found->second].facts;
}

ContainerLedger::Entry* ContainerLedger::add(Container container) {
  if (entries_.size() >= kMaxContainers) {
    ++unfollowed_;
    latest_.erase(container.id);
    return nullptr;
  }
  latest_[container.id] = entries_.size();
  return &entries_.emplace_back(Entry{{std::move(container)}});
}

void ContainerLedger::on(const RunState& run, const Event& event, const ContainerStarted& started) {
  on(run, event, ContainerEnded{started.id});
  std::vector<TestId> tests = started.tests;
  std::erase_if(tests, [&](TestId test) { return test < 0 || test >= std::ssize(run.tests().all()); });
  const double seconds = run.seconds_at(event.time);

  // One that is only restarted keeps its row.
  Entry* entry = entry_of(started.id);
  if (!entry || entry->facts.tests != tests || !entry->facts.container.started_by_run) {
    entry = add({.id = started.id,
                 .engine = started.engine,
                 .engine_uid = started.engine_uid,
                 .pid = event.pid,
                 .start_seconds = seconds});
  }
  if (!entry) return;
  entry->facts.tests = std::move(tests);
  entry->facts.container.state = ContainerState::running;
  entry->timeline.add({seconds});
  running_.insert(latest_[started.id]);
}

// One that the run did not start is described just before it is told of the kill.
void ContainerLedger::on(const RunState& run, const Event& event, const ContainerDescribed& described) {
  Entry* entry = entry_of(described.id);
  if (!entry)
    entry = add({.id = described.id, .started_by_run = false, .start_seconds = run.seconds_at(event.time)});
  if (!entry) return;
  Container& container = entry->facts.container;
  container.name = described.name;
  container.image = described.image;
  container.cleanup = described.cleanup;
}

void ContainerLedger::on(const RunState& run, const Event& event, const ContainerSampled& sampled) {
  if (Entry* entry = entry_of(sampled.id); entry && entry->facts.container.is_left())
    set_bytes(run, *entry, std::max<Bytes>(sampled.bytes, 0), run.seconds_at(event.time));
}

void ContainerLedger::on(const RunState& run, const Event& event, const ContainerEnded& ended) {
  Entry* entry = entry_of(ended.id);
  if (!entry || entry->facts.container.state != ContainerState::running) return;
  Container& container = entry->facts.container;
  const Bytes last_bytes = container.end_bytes;
  const double seconds = run.seconds_at(event.time);
  if (container.started_by_run) set_bytes(run, *entry, 0, seconds);
  const bool is_late = container.started_by_run && run.description().exit_status;
  container.state = is_late ? ContainerState::reaped : ContainerState::ended;
  container.end_bytes = last_bytes;
  container.seconds = seconds - container.start_seconds;
  running_.erase(latest_[ended.id]);
}

void ContainerLedger::on(const RunState& run, const Event& event, const ContainerKilled& killed) {
  Entry* entry = entry_of(killed.id);
  if (!entry || entry->facts.kill) return;
  Container& container = entry->facts.container;
  const double seconds = run.seconds_at(event.time);
  entry->facts.kill = killed;
  container.oom_killed_seconds = seconds;
  // It may have grown faster than it was sampled.
  if (container.is_left()) set_bytes(run, *entry, std::max(container.end_bytes, killed.bytes), seconds);
  container.peak_bytes = std::max(container.peak_bytes, killed.bytes);
}

void ContainerLedger::set_bytes(const RunState& run, Entry& entry, Bytes bytes, double seconds) {
  Container& container = entry.facts.container;
  const Bytes change = bytes - std::exchange(entry.counted_bytes, bytes);
  bytes_ += change;
  container.end_bytes = bytes;
  container.peak_bytes = std::max(container.peak_bytes, bytes);
  entry.timeline.add({seconds, bytes});
  if (entry.facts.tests.size() != 1) return;
  for (std::optional<TestId> test = entry.facts.tests.front(); test; test = run.tests()[*test].parent) {
    TestSum& sum = sums_[*test];
    sum.bytes += change;
    sum.peak_bytes = std::max(sum.peak_bytes, sum.bytes);
  }
}

std::vector<ContainerFacts> ContainerLedger::facts(double seconds) const {
  std::vector<ContainerFacts> all;
  all.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    Container& container = all.emplace_back(entry.facts).container;
    PeakTimeline timeline = entry.timeline;
    if (container.is_left()) {
      container.seconds = std::max(seconds - container.start_seconds, 0.0);
      timeline.add({seconds, container.end_bytes});
    }
    container.timeline = timeline.points();
  }
  return all;
}

std::map<TestId, Bytes> ContainerLedger::peaks() const {
  std::map<TestId, Bytes> peaks;
  for (const auto& [test, sum] : sums_) peaks[test] = sum.peak_bytes;
  return peaks;
}

}  // namespace leakwatch
