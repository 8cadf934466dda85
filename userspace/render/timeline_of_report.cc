#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <unordered_set>

#include "model/text.h"
#include "render/describe.h"
#include "render/timeline.h"

namespace leakwatch {
namespace {

constexpr std::size_t kKillsMarked = 50;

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
         .handles_left = test.handles_left});
  }
  return bars;
}

// Suites end their own helpers with signals all the time, so only a run that came to grief has marks.
std::vector<Mark> marks_of(const Report& report) {
  if (report.run.verdict != Verdict::died && report.run.verdict != Verdict::stopped) return {};
  std::vector<Mark> marks;
  for (const Process& process : report.processes) {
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

}  // namespace

Timeline timeline_of(const Report& report) {
  Timeline timeline{.origin = report.run.started_at,
                    .marks = marks_of(report),
                    .groups = {printable(shorten(report.run.command, 60))},
                    .bars = bars_of(report)};
  timeline.lanes = assign_lanes(timeline.bars);
  Series memory{.label = "the run", .style = 1};
  Series handles{.label = "the run", .style = 2};
  for (const Point& point : report.timeline) {
    timeline.micros.push_back(to_micros(point.seconds));
    memory.values.push_back(point.bytes);
    handles.values.push_back(point.handles);
  }
  timeline.charts = {{"Memory", Measure::bytes, {memory}}, {"Handles", Measure::count, {handles}}};
  return timeline;
}

}  // namespace leakwatch
