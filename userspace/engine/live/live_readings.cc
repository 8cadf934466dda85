#include "engine/live/live_readings.h"

#include <algorithm>

#include "engine/live/detail.h"
#include "engine/live/survey.h"
#include "engine/live/visibility.h"

namespace leakwatch {
namespace {

constexpr Nanos kBetweenReadings = 450ms;  // every fifth tick
constexpr std::size_t kProcessesOutsideShown = 5;
constexpr Bytes kNotableOutside = 8 * kMiB;
// Older than the census that is taken each second anyway, so that watching adds none.
constexpr Nanos kCensusAge = 1200ms;

}  // namespace

void LiveReadings::read_when_due(Nanos now) {
  if (now - read_at_ < kBetweenReadings) return;
  const auto& rows = census_.rows(count_ < kReadingsForARate ? 0s : kCensusAge);
  meters_.observe(census_.taken_at(), rows);
  read_at_ = now;
  ++count_;

  latest_ = {.time = clock_.unix_now(), .host = describe_host(), .alerts = alerts_.active()};
  std::ranges::stable_sort(latest_.alerts, std::greater(), &Notice::level);
  Bytes in_runs = 0;
  for (const WatchedRun& run : runs_.all())
    in_runs += latest_.runs.emplace_back(survey_run(run, {now, trends_, meters_})).bytes;
  trends_.end_round();
  std::ranges::stable_sort(latest_.runs, is_more_pressing);

  // A page that is both in swap and back in RAM can make the runs seem more than the whole.
  const HostNow& host = latest_.host;
  const Bytes used = std::max(host.total_bytes - host.available_bytes + host.swap_used_bytes, in_runs);
  used_bytes_.add(now, used);
  outside_bytes_.add(now, used - in_runs);
  latest_.total = {used, used_bytes_.per_second()};
  latest_.outside = {{used - in_runs, outside_bytes_.per_second()}};
}

HostNow LiveReadings::describe_host() const {
  const HostMemory& host = scopes_.host();
  return {machine_.host_name(),          host.sample.capacity_bytes,  host.sample.available_bytes,
          host.swap_total_bytes,         host.sample.swap_used_bytes, scopes_.host_pressure(),
          scopes_.all().front().forecast};
}

std::vector<ProcessNow> LiveReadings::processes_outside(const Viewer& viewer) {
  std::vector<ProcessNow> processes;
  for (const CensusRow& row : census_.rows(2 * kCensusAge)) {
    if (row.run != 0 || row.memory_bytes < kNotableOutside) continue;
    const HostContainer* container = containers_.table().find(row.container);
    if (container && containers_.run_of(*container)) continue;
    if (!is_allowed(viewer, Action::read,
                    container && container->starter ? container->starter->uid : row.uid))
      continue;
    const std::string place =
        container ? " in " + container_label(container->name(), container->profile.image) : "";
    processes.push_back({meters_.gauges_of(row.pid), row.pid, row.title + place});
  }
  std::ranges::stable_sort(processes, is_more_pressing);
  processes.resize(std::min(processes.size(), kProcessesOutsideShown));
  return processes;
}

LiveSnapshot LiveReadings::snapshot(const Viewer& viewer, const LiveRequest& request) {
  LiveSnapshot seen = snapshot_for(latest_, viewer, request.most_workers);
  seen.outside.processes = processes_outside(viewer);
  const WatchedRun* run = request.focus ? runs_.find(request.focus->run) : nullptr;
  if (run && is_allowed(viewer, Action::read, run->description().uid))
    seen.detail = take_detail(run->state(), *request.focus, meters_, clock_.now());
  return seen;
}

}  // namespace leakwatch
