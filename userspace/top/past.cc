#include "top/past.h"

#include <algorithm>
#include <cmath>

namespace leakwatch {
namespace {

constexpr double kLongestGapSeconds = 30;
constexpr double kPastRateSeconds = 3;
constexpr int kPastTrailSeconds = 30;
constexpr std::size_t kPastProcessesShown = 5;

const HostPoint* point_at(const HostHistory& recording, double time) {
  const auto after = std::ranges::upper_bound(recording.timeline, time, {}, &HostPoint::time);
  if (after == recording.timeline.begin() || time - after[-1].time > kLongestGapSeconds) return nullptr;
  return &after[-1];
}

// What the holders that `counts` accepts held at a point, and how fast that had grown since an earlier one.
template <typename Counts>
Gauges gauges_at(const HostPoint& point, const HostPoint* earlier, Counts counts) {
  const auto held_at = [&](const HostPoint& when) {
    Bytes bytes = 0;
    for (const Share& share : when.shares) bytes += counts(share.holder) ? share.bytes : 0;
    return bytes;
  };
  Gauges gauges{held_at(point)};
  if (earlier && earlier != &point) {
    gauges.bytes_per_second =
        std::llround(static_cast<double>(gauges.bytes - held_at(*earlier)) / (point.time - earlier->time));
  }
  return gauges;
}

bool was_running(const TestSpan& test, double time) {
  return test.time <= time && time <= test.time + test.seconds;
}

TestNow test_then(const HostHistory& recording, int index, double time) {
  const TestSpan& test = recording.tests[index];
  return {{test.peak_bytes}, index, test.name, std::min(time - test.time, test.seconds)};
}

RunNow run_then(const HostHistory& recording, const Holder& holder, const Gauges& gauges, double time) {
  RunNow run{gauges, holder.run.value_or(""), holder.label, holder.uid.value_or(0), holder.job};
  WorkerNow all;
  for (int index = 0; index < std::ssize(recording.tests); ++index) {
    const TestSpan& test = recording.tests[index];
    if (test.run != run.id || test.time > time) continue;
    ++run.test_count;
    if (was_running(test, time)) all.tests.push_back(test_then(recording, index, time));
  }
  run.worker_count = 1;
  run.workers.push_back(std::move(all));
  return run;
}

std::optional<FocusDetail> detail_then(const HostHistory& recording, const LiveFocus& focus, double time) {
  if (focus.test && *focus.test >= std::ssize(recording.tests)) return std::nullopt;
  FocusDetail detail{focus};
  if (focus.test) detail.test = test_then(recording, *focus.test, time);
  for (const HostPoint& point : recording.timeline) {
    for (const Share& share : point.shares) {
      if (point.time <= time && recording.holders[share.holder].run == focus.run)
        detail.timeline.push_back({point.time, share.bytes, share.handles});
    }
  }
  for (const TestSpan& test : recording.tests) {
    if (test.run == focus.run && test.kept_bytes >= kMiB && test.time + test.seconds < time)
      detail.kept.push_back({test.name, test.kept_bytes});
  }
  std::ranges::stable_sort(detail.kept, std::greater(), &KeptNow::bytes);
  return detail;
}

// The last alert up to then.
std::vector<Notice> alerts_then(const Incident& incident, double time) {
  std::vector<Notice> alerts;
  for (const Alert& alert : incident.alerts) {
    if (alert.time <= time && time <= incident.ended_at.value_or(time))
      alerts = {{.level = alert.level, .headline = alert.headline, .message = alert.message}};
  }
  return alerts;
}

// An incident is at its worst when its culprit's run holds most; without such a run, when the host does.
std::tuple<bool, Bytes, Bytes> strain_at(const IncidentRecord& record, const HostPoint& point) {
  const Incident& incident = record.incident;
  const auto run = incident.culprits.empty() ? std::nullopt : incident.culprits.front().run;
  const auto of_culprit = [&](int holder) { return run && record.holders[holder].run == run; };
  const bool during =
      point.time >= incident.started_at - 1 && point.time <= incident.ended_at.value_or(point.time);
  return {during, gauges_at(point, nullptr, of_culprit).bytes, point.swap_used_bytes - point.available_bytes};
}

HostNow host_of_past(const TopState& state) {
  if (const auto& incident = state.past->incident)
    return {.name = incident->host,
            .total_bytes = incident->total_bytes,
            .swap_total_bytes = incident->swap_total_bytes};
  return state.live.snapshot ? state.live.snapshot->host : HostNow{};
}

std::vector<ContainerNow> containers_then(const HostHistory& recording, const Holder& run,
                                          const HostPoint& point, const HostPoint* earlier) {
  constexpr std::string_view kLabelOpening = "container ";
  std::vector<ContainerNow> containers;
  for (const Share& share : point.shares) {
    const Holder& holder = recording.holders[share.holder];
    if (holder.kind != HolderKind::container || holder.run != run.run) continue;
    // The black box has only its label, in which the name and the image are one.
    containers.push_back({gauges_at(point, earlier, [&](int other) { return other == share.holder; }),
                          {},
                          holder.label.substr(std::min(kLabelOpening.size(), holder.label.size())),
                          {},
                          holder.test});
  }
  return containers;
}

}  // namespace

bool is_loaded(const Past& past) { return past.loaded_from <= past.time && past.time <= past.loaded_to; }

std::optional<LiveSnapshot> snapshot_at(const HostHistory& recording, double time, const HostNow& host) {
  const HostPoint* point = point_at(recording, time);
  if (!point) return std::nullopt;
  const HostPoint* earlier = point_at(recording, point->time - kPastRateSeconds);
  if (!earlier && point->time - recording.timeline.front().time < kPastRateSeconds)
    earlier = &recording.timeline.front();

  LiveSnapshot snapshot{time,
                        {host.name, host.total_bytes, point->available_bytes, host.swap_total_bytes,
                         point->swap_used_bytes, point->pressure}};
  snapshot.total = gauges_at(*point, earlier, [](int) { return true; });
  if (host.total_bytes == 0)
    snapshot.host.total_bytes = snapshot.total.bytes + point->available_bytes - point->swap_used_bytes;
  snapshot.outside = {gauges_at(*point, earlier, [&](int holder) { return !recording.holders[holder].run; })};
  for (const Share& share : point->shares) {
    const Holder& holder = recording.holders[share.holder];
    Gauges gauges = gauges_at(*point, earlier, [&](int other) { return other == share.holder; });
    if (holder.kind == HolderKind::run) {
      gauges =
          gauges_at(*point, earlier, [&](int other) { return recording.holders[other].run == holder.run; });
      gauges.handles = share.handles;
      snapshot.runs.push_back(run_then(recording, holder, gauges, time));
      snapshot.runs.back().containers = containers_then(recording, holder, *point, earlier);
    } else if (holder.kind == HolderKind::process) {
      snapshot.outside.processes.push_back({gauges, holder.pid.value_or(0), holder.label});
    }
  }
  auto& processes = snapshot.outside.processes;
  std::ranges::stable_sort(processes, std::greater(), &ProcessNow::bytes);
  processes.resize(std::min(processes.size(), kPastProcessesShown));
  return snapshot;
}

void show_past(TopState& state) {
  const Past& past = *state.past;
  const HostNow host = host_of_past(state);
  Scene scene;
  for (int ago = kPastTrailSeconds; ago >= 0 && is_loaded(past); --ago) {
    scene.snapshot = snapshot_at(past.recording, past.time - ago, host);
    if (scene.snapshot) scene.trails.observe(*scene.snapshot);
  }
  if (scene.snapshot && past.incident) scene.snapshot->alerts = alerts_then(*past.incident, past.time);
  if (scene.snapshot && state.opened)
    scene.snapshot->detail = detail_then(past.recording, *state.opened, past.time);
  state.held = std::move(scene);
}

void take_incident(TopState& state, IncidentRecord record) {
  const auto& timeline = record.timeline;
  Past past{record.incident.started_at, record.incident.started_at, record.incident.started_at};
  if (!timeline.empty()) {
    const auto strain = [&](const HostPoint& point) { return strain_at(record, point); };
    past = {std::ranges::max(timeline, {}, strain).time, timeline.front().time, timeline.back().time};
  }
  past.recording = {std::move(record.holders), std::move(record.timeline), std::move(record.tests)};
  past.incident = std::move(record.incident);
  state.past = std::move(past);
  state.opened.reset();
  show_past(state);
}

}  // namespace leakwatch
