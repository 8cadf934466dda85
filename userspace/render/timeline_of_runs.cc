// Timelines of more than one run: two over one another, and one test's figures run by run.
#include <fmt/core.h>

#include <algorithm>

#include "render/history.h"
#include "render/timeline.h"

namespace leakwatch {

Timeline timeline_of(const Report& before, const Report& after) {
  Timeline timeline = timeline_of(after);
  timeline.micros = moments_of({&before.timeline, &after.timeline});
  const auto chart = [&](const char* title, Measure measure, std::int64_t Point::*figure, int style) {
    return Chart{.title = title,
                 .measure = measure,
                 .series = {{"before", 0, resampled(before.timeline, figure, timeline.micros)},
                            {"after", style, resampled(after.timeline, figure, timeline.micros)}},
                 .overlaid = true};
  };
  timeline.charts = {chart("Memory", Measure::bytes, &Point::bytes, 1),
                     chart("Handles", Measure::count, &Point::handles, 2)};
  return timeline;
}

Timeline timeline_of(std::span<const HistoryEntry> entries) {
  const auto chart = [&](const char* title, Measure measure, std::int64_t TestUsage::*figure, int style) {
    Series series{.style = style};
    for (const HistoryEntry& entry : entries) series.values.push_back(entry.usage.*figure);
    return Chart{.title = title, .measure = measure, .series = {std::move(series)}, .highest = "highest"};
  };
  Timeline timeline{.charts = {chart("Rise", Measure::bytes, &TestUsage::peak_bytes, 1),
                               chart("Kept", Measure::bytes, &TestUsage::kept_bytes, 4),
                               chart("Handles left", Measure::count, &TestUsage::handles_left, 2)}};
  for (const HistoryEntry& entry : entries) {
    const auto began = static_cast<double>(timeline.micros.size());
    if (std::ranges::any_of(entry.shifts, &LevelShift::lasted))
      timeline.marks.push_back({to_micros(began), MarkKind::change, shifts_of(entry)});
    timeline.micros.push_back(to_micros(began + 1));
  }
  return timeline;
}

}  // namespace leakwatch
