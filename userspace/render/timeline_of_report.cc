#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <unordered_set>
#include <utility>

#include "model/text.h"
#include "render/describe.h"
#include "render/describe_parts.h"
#include "render/timeline.h"

namespace leakwatch {
namespace {

constexpr std::size_t kKillsMarked = 50;
constexpr std::size_t kContainersCharted = 4;
constexpr int kFirstContainerStyle = 3;

std::vector<Bar> bars_of(const Report& report) {
  std::unordered_set<std::string> blamed;
  for (const Finding& finding : report.findings) {
    if (finding.severity == Severity::note) continue;
    for (std::string& test : full_test_names(finding)) blamed.insert(std::move(test));
  }
  std::vector<Bar> bars;
  bars.reserve(report.tests.size());
  for (const Test& test : report.tests) {
    bars.push_back(
        {.name = test.name,
         .pid = test.pid,
         .start_micros = to_micros(test.start_seconds),
         .end_micros = to_micros(test.start_seconds + std::max(test.seconds, 0.0)),
         .finished = test.finished,
         .blamed = blamed.contains(test.name) || blamed.contains(full_test_name(test.name, test.package)),
         .peak_bytes = test.peak_bytes,
         .kept_bytes = test.kept_bytes,
         .handles_left = test.handles_left,
         .package = test.package,
         .outcome = test.outcome});
  }
  for (int shard = 0; shard < std::ssize(report.run.shards); ++shard) {
    const std::int64_t first =
        std::clamp<std::int64_t>(report.run.shards[shard].first_test, 0, std::ssize(bars));
    const std::int64_t count =
        std::clamp<std::int64_t>(report.run.shards[shard].test_count, 0, std::ssize(bars) - first);
    for (Bar& bar : std::span(bars).subspan(first, count)) bar.group = shard;
  }
  return bars;
}

// Suites end their own helpers with signals all the time, so those are marked only in a run that came to
// grief.
std::vector<Mark> marks_of(const Report& report) {
  std::vector<Mark> marks;
  for (const Container& container : report.containers) {
    if (!container.oom_killed_seconds) continue;
    marks.push_back({to_micros(*container.oom_killed_seconds), MarkKind::kill,
                     printable(shorten(container_label(container), 80)) + ": killed for memory"});
  }
  const bool came_to_grief = report.run.verdict == Verdict::died || report.run.verdict == Verdict::stopped;
  for (const Process& process : came_to_grief ? report.processes : std::span<const Process>()) {
    const EndingKind kind = process.ending.kind;
    const bool killed = kind == EndingKind::signaled && process.ending.signal != SIGPIPE;
    if (kind != EndingKind::oom_killed && !killed) continue;
    marks.push_back({to_micros(process.start_seconds + process.seconds), MarkKind::kill,
                     fmt::format("{} (pid {}): {}", printable(shorten(base_name(process.program), 40)),
                                 process.pid, ending_of(process))});
  }
  std::ranges::stable_sort(marks, {}, &Mark::micros);
  if (marks.size() > kKillsMarked) marks.erase(marks.begin(), marks.end() - kKillsMarked);
  return marks;
}

struct ContainerBand {
  std::string label;
  int style = 0;
  std::vector<Point> points;
};

// A point holds from the one before it, so each is a step up there and a step down at its own time.
std::vector<Point> sum_of_containers(std::span<const Container* const> containers) {
  std::map<double, Bytes> steps;
  for (const Container* container : containers) {
    double since = container->start_seconds;
    for (const Point& point : curve_of(*container)) {
      steps[std::exchange(since, point.seconds)] += point.bytes;
      steps[point.seconds] -= point.bytes;
    }
  }
  std::vector<Point> points;
  points.reserve(steps.size());
  Bytes level = 0;
  for (const auto& [seconds, step] : steps) points.push_back({seconds, std::exchange(level, level + step)});
  return points;
}

// The largest have a band each, above one for the rest.
std::vector<ContainerBand> container_bands(const std::vector<Container>& all) {
  std::vector<const Container*> containers;
  for (const Container& container : all) {
    if (container.peak_bytes > 0) containers.push_back(&container);
  }
  std::ranges::stable_sort(containers, std::greater(), &Container::peak_bytes);
  const std::size_t named = std::min(containers.size(), kContainersCharted);
  std::vector<ContainerBand> bands;
  if (named < containers.size())
    bands.push_back({"the others", 0, sum_of_containers(std::span(containers).subspan(named))});
  for (std::size_t rank = named; rank-- > 0;) {
    const Container& container = *containers[rank];
    bands.push_back({printable(shorten(container_name(container.id, container.name), 40)),
                     kFirstContainerStyle + static_cast<int>(rank), curve_of(container)});
  }
  return bands;
}

}  // namespace

std::vector<Point> curve_of(const Container& container) {
  std::vector<Point> points{{container.start_seconds}};
  points.insert(points.end(), container.timeline.begin(), container.timeline.end());
  const double end = container.start_seconds + container.seconds;
  if (points.size() == 1 || points.back().seconds < end) points.push_back({end, container.end_bytes});
  Bytes& highest = std::ranges::max_element(points.begin() + 1, points.end(), {}, &Point::bytes)->bytes;
  highest = std::max(highest, container.peak_bytes);
  return points;
}

Timeline timeline_of(const Report& report) {
  Timeline timeline{.origin = report.run.started_at, .marks = marks_of(report), .bars = bars_of(report)};
  timeline.lanes = assign_lanes(timeline.bars);
  for (std::size_t index = 0; index < report.run.shards.size(); ++index)
    timeline.groups.push_back(shard_label(report.run.shards[index], index));
  if (timeline.groups.empty()) timeline.groups = {printable(shorten(report.run.command, 60))};

  const std::vector<ContainerBand> bands = container_bands(report.containers);
  std::vector<const std::vector<Point>*> curves{&report.timeline};
  for (const ContainerBand& band : bands) curves.push_back(&band.points);
  timeline.micros = moments_of(curves);
  const auto series = [&](const std::vector<Point>& points, std::int64_t Point::*figure, int style) {
    return Series{.style = style, .values = resampled(points, figure, timeline.micros)};
  };
  timeline.charts = {{"Memory", Measure::bytes, {series(report.timeline, &Point::bytes, 1)}},
                     {"Handles", Measure::count, {series(report.timeline, &Point::handles, 2)}}};
  if (!bands.empty()) timeline.charts.push_back({"Containers", Measure::bytes});
  for (const ContainerBand& band : bands) {
    timeline.charts.back().series.push_back(series(band.points, &Point::bytes, band.style));
    timeline.charts.back().series.back().label = band.label;
  }
  return timeline;
}

}  // namespace leakwatch
