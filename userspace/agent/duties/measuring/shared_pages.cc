#include "agent/duties/measuring/shared_pages.h"

#include <algorithm>

#include "kernel/machine.h"
#include "kernel/sharing.h"

namespace leakwatch {
namespace {

constexpr Bytes kWorthMeasuring = 16 * kMiB;
constexpr Nanos kLeastInterval = 250ms;
constexpr int kRestPerWork = 20;  // measuring takes at most a twentieth of a core

}  // namespace

std::vector<SharedPages::Subject> SharedPages::subjects() const {
  std::vector<Subject> subjects;
  for (const auto& [key, run] : agent_.runs.all()) {
    for (const auto& [pid, process] : run->state.processes()) {
      const Footprint& footprint = process.footprint;
      if (std::max(footprint.inherited_bytes(), footprint.levels().shmem_bytes) >= kWorthMeasuring) {
        subjects.push_back({key, pid, process.id});
      }
    }
  }
  return subjects;
}

void SharedPages::on_tick(Nanos now) {
  if (now < next_at_) return;
  next_at_ = now + kLeastInterval;
  std::vector<Subject> due = subjects();
  if (due.empty()) return;

  next_at_ = Nanos::max();
  measure(std::move(due), [this, began = now] {
    const Nanos finished = monotonic_now();
    next_at_ = finished + std::clamp<Nanos>((finished - began) * kRestPerWork, kLeastInterval, 10s);
  });
}

void SharedPages::measure_now(const WatchedRun& run, Loop::Task then) {
  std::vector<Subject> due;
  for (const auto& [pid, process] : run.state.processes()) {
    if (process.footprint.levels().shmem_bytes >= kMiB) due.push_back({run.key, pid, process.id});
  }
  measure(std::move(due), std::move(then));
}

void SharedPages::measure(std::vector<Subject> due, Loop::Task then) {
  worker_.submit(
      [due = std::move(due)]() mutable {
        for (Subject& subject : due) subject.sharing = measure_sharing(subject.pid);
        return std::move(due);
      },
      [this, then = std::move(then)](std::vector<Subject> measured) {
        publish(std::move(measured));
        then();
      });
}

void SharedPages::publish(std::vector<Subject> measured) {
  agent_.drain_events();
  const auto process_of = [&](const Subject& subject) -> const LiveProcess* {
    const WatchedRun* run = agent_.runs.find(subject.run);
    const LiveProcess* process = run ? run->state.find_process(subject.pid) : nullptr;
    return process && process->id == subject.id && subject.sharing ? process : nullptr;
  };
  // Where one has ended meanwhile, the others' shares were measured against different totals.
  std::set<RunKey> unsettled;
  for (const Subject& subject : measured) {
    if (!process_of(subject)) unsettled.insert(subject.run);
  }
  std::erase_if(measured, [&](const Subject& subject) { return unsettled.contains(subject.run); });

  // Falls first, or the total would pass through a peak that never was.
  std::ranges::sort(measured, {}, [&](const Subject& subject) {
    return subject.sharing->shmem_share_bytes - process_of(subject)->footprint.shmem_share_bytes();
  });
  for (const Subject& subject : measured) {
    agent_.publish({monotonic_now(), subject.run, subject.pid, subject.pid, *subject.sharing});
  }
}

}  // namespace leakwatch
