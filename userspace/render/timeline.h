#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "judge/compare/history.h"
#include "model/incident.h"
#include "model/report.h"

// A run or an incident laid out along time, for the page and for Perfetto. It refers to the names in
// what it was made from.
namespace leakwatch {

enum class Measure { bytes, count, percent };
constexpr auto names(Measure) { return std::array{"bytes", "count", "percent"}; }

struct Series {
  std::string label;
  int style = 0;                     // 0 is a muted one; a holder has the same in every chart
  std::vector<std::int64_t> values;  // one for each of Timeline::micros
  std::optional<int> group;          // the run whose band it is, as an index into Timeline::groups
};

struct Chart {
  std::string title;
  Measure measure = Measure::bytes;
  std::vector<Series> series;  // stacked, from the bottom up
  std::optional<std::int64_t> capacity;
  std::string capacity_label;
  bool overlaid = false;         // its series are not stacked
  std::string highest = "peak";  // what its highest value is called
};

enum class MarkKind { warning, critical, kill, down, over, change };
constexpr auto names(MarkKind) { return std::array{"warning", "critical", "kill", "down", "over", "change"}; }

struct Mark {
  std::int64_t micros = 0;
  MarkKind kind = MarkKind::warning;
  std::string label;
};

// A test, on a lane where no other overlaps it.
struct Bar {
  std::string_view name;
  int group = 0;  // its run, as an index into Timeline::groups
  int pid = 0;
  std::int64_t start_micros = 0;
  std::int64_t end_micros = 0;
  bool finished = false;
  bool blamed = false;
  Bytes peak_bytes = 0;
  Bytes kept_bytes = 0;
  std::optional<std::int64_t> handles_left;
  int lane = 0;
  std::string_view package;
  std::string_view outcome;
  std::string_view run;  // its id, in an incident
};

struct Lane {
  int group = 0;
  std::optional<int> pid;  // absent where processes took turns on it
};

struct Timeline {
  double origin = 0;                 // the Unix time from which every other counts
  std::vector<std::int64_t> micros;  // when the charts' values were taken
  std::vector<Chart> charts;
  std::vector<Mark> marks;
  std::vector<std::string> groups;
  std::vector<Lane> lanes;
  std::vector<Bar> bars;
};

Timeline timeline_of(const Report& report);
Timeline timeline_of(const IncidentRecord& record);
// The later run's tests, under the curves of both.
Timeline timeline_of(const Report& before, const Report& after);
// Each run takes a second.
Timeline timeline_of(std::span<const HistoryEntry> entries);

std::int64_t to_micros(double seconds);

// Every moment at which one of the curves has a point, in order.
std::vector<std::int64_t> moments_of(const std::vector<const std::vector<Point>*>& curves);

// A curve's figure at each of those moments. A point holds from the one before it, and nothing after the
// last.
std::vector<std::int64_t> resampled(const std::vector<Point>& points, std::int64_t Point::*figure,
                                    const std::vector<std::int64_t>& micros);

// A container's memory from nothing at its start, with its peak where the samples missed that.
std::vector<Point> curve_of(const Container& container);

// Gives each bar a lane. A worker keeps one for itself; short-lived processes share them.
std::vector<Lane> assign_lanes(std::vector<Bar>& bars);

// Leaves at most about `limit` moments, among them each at which a series or a chart's total peaks.
void thin(Timeline& timeline, std::size_t limit);

}  // namespace leakwatch
