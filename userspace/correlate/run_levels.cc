// RunState: how a change in one process reaches the run's totals and its tests' figures.
#include <algorithm>

#include "correlate/run_state.h"

namespace leakwatch {
namespace {

constexpr Bytes kNotableShmem = 4 * kMiB;

// Readings can arrive out of order, and usage never falls.
template <typename Figure>
Figure advance(Figure& total, Figure reading) {
  const Figure added = std::max(reading, total) - total;
  total += added;
  return added;
}

}  // namespace

void RunState::update_footprint(LiveProcess& process, const Event& event, bool is_step,
                                const std::function<void(Footprint&)>& update) {
  const Footprint before = process.footprint;
  update(process.footprint);
  const Footprint& after = process.footprint;
  const Movement change{after.bytes() - before.bytes(), after.handles() - before.handles()};
  shmem_bytes_ += after.levels().shmem_bytes - before.levels().shmem_bytes;
  if (change.bytes == 0 && change.handles == 0) return;

  memory_bytes_ += change.bytes;
  handles_ += change.handles;
  if (!process.is_in_repeat()) {  // repeats change findings only
    run_.peak_bytes = std::max(run_.peak_bytes, memory_bytes_);
    run_.peak_handles = std::max(run_.peak_handles, handles_);
    timeline_.add({seconds_at(event.time), memory_bytes_, handles_});
    charge_worker(process, change.bytes);
  }

  Process& record = process.record;
  record.end_bytes = after.bytes();
  record.peak_bytes = std::max(record.peak_bytes, after.bytes());
  record.peak_handles = std::max<std::int64_t>(record.peak_handles, after.handles());
  if (auto* child = process.as_child()) child->bytes = after.bytes();
  charge(process, change, event, is_step);
}

void RunState::move(LiveProcess& process, const Levels& levels, const Event& event, bool is_step) {
  const bool others_have_shmem = shmem_bytes_ - process.footprint.levels().shmem_bytes >= kNotableShmem;
  if (levels.peak_bytes > std::max(levels.memory_bytes, process.footprint.levels().memory_bytes)) {
    Levels at_peak = process.footprint.levels();
    at_peak.memory_bytes = levels.peak_bytes;
    update_footprint(process, event, false,
                     [&](Footprint& footprint) { footprint.update(at_peak, others_have_shmem); });
  }
  update_footprint(process, event, is_step,
                   [&](Footprint& footprint) { footprint.update(levels, others_have_shmem); });
}

void RunState::use(LiveProcess& process, const Usage& usage, const Event& event) {
  Usage& total = process.usage;
  const Usage added{advance(total.minor_faults, usage.minor_faults),
                    advance(total.major_faults, usage.major_faults),
                    advance(total.cpu, usage.cpu),
                    advance(total.wait, usage.wait),
                    advance(total.handles_opened, usage.handles_opened),
                    advance(total.handles_closed, usage.handles_closed)};
  charge(process, {.usage = added}, event, false);
}

// A change counts once for each test that is running in the process, or that it descends from.
void RunState::charge(const LiveProcess& process, const Movement& change, const Event& event, bool is_step) {
  const double seconds = seconds_at(event.time);
  if (process.host) {
    for (const auto& [id, tid] : process.host->running()) {
      Movement share = change;
      if (tid != 0) share.bytes = 0;  // a thread's test has its memory from the samples
      tests_.apply(id, share, seconds, is_step);
    }
  }
  if (process.owner.is_phase()) return;
  std::vector<TestId> ancestors = tests_.tests_of(process.owner);
  for (std::size_t i = 0; i < ancestors.size(); ++i) {
    tests_.apply(ancestors[i], change, seconds, is_step);
    const auto parent = tests_[ancestors[i]].parent;
    if (parent && std::ranges::find(ancestors, *parent) == ancestors.end()) ancestors.push_back(*parent);
  }
}

void RunState::on(LiveProcess& process, const Event& event, const LevelsMoved& moved) {
  move(process, moved.levels, event, true);
}

void RunState::on(LiveProcess& process, const Event& event, const LimitHit& hit) {
  move(process, hit.levels, event, true);
}

void RunState::on(LiveProcess& process, const Event& event, const UsageRead& read) {
  use(process, read.usage, event);
}

void RunState::on(LiveProcess& process, const Event& event, const SharingMeasured& sharing) {
  update_footprint(process, event, true, [&](Footprint& footprint) { footprint.update(sharing); });
}

}  // namespace leakwatch
