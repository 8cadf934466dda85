#include "engine/sampling/shared_pages.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Bytes kWorthMeasuring = 16 * kMiB;
constexpr Nanos kLeastInterval = 250ms;
constexpr int kRestPerWork = 20;  // measuring takes at most a twentieth of a core

}  // namespace

void SharedPages::on_tick(Nanos now) {
  if (now < next_at_) return;
  std::vector<Subject> due;
  for (const WatchedRun& run : runs_.all()) {
    for (const auto& [pid, process] : run.state().processes()) {
      const Footprint& footprint = process.footprint;
      if (std::max(footprint.inherited_bytes(), footprint.levels().shmem_bytes) >= kWorthMeasuring)
        due.push_back({run.key(), pid, process.id});
    }
  }
  next_at_ = due.empty() ? now + kLeastInterval : Nanos::max();
  if (due.empty()) return;
  measure(std::move(due), [this, began = now] {
    const Nanos finished = clock_.now();
    next_at_ = finished + std::clamp<Nanos>((finished - began) * kRestPerWork, kLeastInterval, 10s);
  });
}

void SharedPages::measure_now(const WatchedRun& run, std::function<void()> then) {
  std::vector<Subject> due;
  for (const auto& [pid, process] : run.state().processes()) {
    if (process.footprint.levels().shmem_bytes >= kMiB) due.push_back({run.key(), pid, process.id});
  }
  measure(std::move(due), std::move(then));
}

void SharedPages::measure(std::vector<Subject> due, std::function<void()> then) {
  std::vector<int> pids;
  std::ranges::transform(due, std::back_inserter(pids), &Subject::pid);
  reader_.measure_sharing(std::move(pids),
                          [this, due = std::move(due), then = std::move(then)](const auto& measured) {
                            publish(due, measured);
                            then();
                          });
}

void SharedPages::publish(std::vector<Subject> subjects, const HostReader::ByPid<SharingMeasured>& measured) {
  runs_.drain();
  const auto process_of = [&](const Subject& subject) -> const LiveProcess* {
    const WatchedRun* run = runs_.find(subject.run);
    const LiveProcess* process = run ? run->state().find_process(subject.pid) : nullptr;
    return process && process->id == subject.id && measured.contains(subject.pid) ? process : nullptr;
  };
  // Where one has ended meanwhile, the others' shares were measured against different totals.
  std::set<RunKey> unsettled;
  for (const Subject& subject : subjects) {
    if (!process_of(subject)) unsettled.insert(subject.run);
  }
  std::erase_if(subjects, [&](const Subject& subject) { return unsettled.contains(subject.run); });

  // Falls first, or the total would pass through a peak that never was.
  std::ranges::sort(subjects, {}, [&](const Subject& subject) {
    return measured.at(subject.pid).shmem_share_bytes - process_of(subject)->footprint.shmem_share_bytes();
  });
  for (const Subject& subject : subjects)
    runs_.publish({clock_.now(), subject.run, subject.pid, subject.pid, measured.at(subject.pid)});
}

}  // namespace leakwatch
