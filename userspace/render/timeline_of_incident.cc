#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/text.h"
#include "render/document/document.h"
#include "render/incident_figures.h"
#include "render/incident_story.h"
#include "render/phrases.h"
#include "render/timeline.h"

namespace leakwatch {
namespace {

constexpr std::size_t kHoldersCharted = 6;

bool names_a_holder(const Share& share, const IncidentRecord& record) {
  return share.holder >= 0 && share.holder < std::ssize(record.holders);
}

// A process is recorded under its program's name until its command has been read: both are one band.
std::vector<int> latest_aliases(const std::vector<Holder>& holders) {
  std::vector<int> aliases(holders.size());
  std::map<int, int> by_pid;
  for (int index = std::ssize(holders) - 1; index >= 0; --index) {
    const Holder& holder = holders[index];
    const bool is_process = holder.kind == HolderKind::process && holder.pid;
    aliases[index] = is_process ? by_pid.try_emplace(*holder.pid, index).first->second : index;
  }
  return aliases;
}

bool holds_a_culprit(const Holder& holder, const Incident& incident) {
  return std::ranges::any_of(incident.culprits, [&](const Party& culprit) {
    return culprit.run ? culprit.run == holder.run : culprit.pid == holder.pid;
  });
}

// The runs and processes that get a band of their own: the culprits', then the largest.
std::vector<int> charted_holders(const IncidentRecord& record) {
  const std::vector<int> aliases = latest_aliases(record.holders);
  std::vector<std::pair<bool, Bytes>> ranks;
  ranks.reserve(record.holders.size());
  for (const Holder& holder : record.holders) ranks.emplace_back(holds_a_culprit(holder, record.incident), 0);
  Bytes largest = 0;
  for (const HostPoint& point : record.timeline) {
    for (const Share& share : point.shares) {
      if (!names_a_holder(share, record)) continue;
      Bytes& peak = ranks[aliases[share.holder]].second;
      peak = std::max(peak, share.bytes);
      largest = std::max(largest, peak);
    }
  }
  std::vector<int> holders;
  for (int index = 0; index < std::ssize(ranks); ++index) {
    const HolderKind kind = record.holders[index].kind;
    const bool matters =
        ranks[index].first || record.holders[index].run || ranks[index].second > largest / 20;
    if (kind != HolderKind::rest && aliases[index] == index && matters) holders.push_back(index);
  }
  std::ranges::stable_sort(holders, std::greater(), [&](int index) { return ranks[index]; });
  holders.resize(std::min(holders.size(), kHoldersCharted));
  return holders;
}

std::string band_label(const Holder& holder) {
  std::string_view command = holder.label;
  command.remove_prefix(command.substr(0, command.find(' ')).rfind('/') + 1);
  return (holder.kind == HolderKind::run ? "run: " : "") + printable(shorten(command, 40));
}

// The runs that have tests, each with its place in the order of their first ones.
std::map<std::string_view, int> groups_of(const IncidentRecord& record) {
  std::map<std::string_view, int> groups;
  for (const TestSpan& test : record.tests) groups.try_emplace(test.run, std::ssize(groups));
  return groups;
}

// The first holder goes on top, where its growth does not tilt the others.
std::vector<Series> bands_of(const IncidentRecord& record, const std::vector<int>& charted,
                             std::int64_t Share::*figure) {
  const std::vector<std::int64_t> zeros(record.timeline.size());
  std::vector<Series> bands{{"everything else", 0, zeros}};
  const std::vector<int> aliases = latest_aliases(record.holders);
  std::vector<std::size_t> band_of_holder(record.holders.size());
  const auto groups = groups_of(record);
  for (std::size_t rank = charted.size(); rank > 0; --rank) {
    const Holder& holder = record.holders[charted[rank - 1]];
    band_of_holder[charted[rank - 1]] = bands.size();
    bands.push_back({band_label(holder), static_cast<int>(rank), zeros});
    const auto group = groups.find(holder.run.value_or(""));
    if (group != groups.end()) bands.back().group = group->second;
  }
  for (std::size_t i = 0; i < record.timeline.size(); ++i) {
    const HostPoint& point = record.timeline[i];
    for (const Share& share : point.shares) {
      bands[names_a_holder(share, record) ? band_of_holder[aliases[share.holder]] : 0].values[i] +=
          share.*figure;
    }
    if (point.shares.empty() && figure == &Share::bytes)
      bands[0].values[i] = bytes_in_use(record.incident, point);
  }
  std::erase_if(bands, [&](const Series& band) { return band.values == zeros; });
  return bands;
}

std::vector<Chart> charts_of(const IncidentRecord& record) {
  const std::vector<int> charted = charted_holders(record);
  Series swap;
  Series stalled{.label = "time stalled for memory"};
  bool pressure_known = false;
  for (const HostPoint& point : record.timeline) {
    swap.values.push_back(point.swap_used_bytes);
    pressure_known = pressure_known || point.pressure;
    const std::int64_t last = stalled.values.empty() ? 0 : stalled.values.back();
    stalled.values.push_back(point.pressure ? std::llround(*point.pressure * 100) : last);
  }
  const Incident& incident = record.incident;
  std::vector<Chart> charts{
      {"Memory", Measure::bytes, bands_of(record, charted, &Share::bytes), incident.total_bytes, "RAM"}};
  if (incident.swap_total_bytes > 0) {
    charts.push_back({"Swap", Measure::bytes, {swap}, incident.swap_total_bytes, "all swap"});
  }
  if (pressure_known) charts.push_back({"Pressure", Measure::percent, {stalled}});
  charts.push_back({"Handles", Measure::count, bands_of(record, charted, &Share::handles)});
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  return charts;
}

std::vector<Mark> marks_of(const IncidentRecord& record, double origin) {
  const Incident& incident = record.incident;
  std::vector<Mark> marks;
  for (const Alert& alert : incident.alerts) {
    const MarkKind kind = alert.level == AlertLevel::critical ? MarkKind::critical : MarkKind::warning;
    marks.push_back({to_micros(alert.time - origin), kind, printable(shorten(alert.message, 300))});
  }
  for (const Party& victim : incident.victims) {
    if (!victim.killed_at) continue;
    marks.push_back({to_micros(*victim.killed_at - origin), MarkKind::kill,
                     plain(fmt::format("{} killed by {} at {}", process_of(victim), literal(victim.killed_by),
                                       utc_time(*victim.killed_at)))});
  }
  if (incident.kind == IncidentKind::host_down) {
    marks.push_back(
        {to_micros(climax_of(record) - origin), MarkKind::down, "the last record before the host went down"});
  }
  if (const auto over = end_of_trouble(record); over && is_about_memory(incident))
    marks.push_back({to_micros(*over - origin), MarkKind::over, "it was over"});
  std::ranges::stable_sort(marks, {}, &Mark::micros);
  return marks;
}

void add_tests(Timeline& timeline, const IncidentRecord& record) {
  std::set<std::pair<std::string_view, std::string_view>> blamed;
  for (const Party& culprit : record.incident.culprits) {
    if (culprit.run && culprit.test) blamed.emplace(*culprit.run, *culprit.test);
  }
  const auto groups = groups_of(record);
  timeline.groups.resize(groups.size());
  for (const auto& [run, group] : groups) {
    const auto holder = std::ranges::find(record.holders, std::optional<std::string>(run), &Holder::run);
    timeline.groups[group] = printable(shorten(holder == record.holders.end() ? run : holder->label, 60));
  }
  for (const TestSpan& test : record.tests) {
    const double start = test.time - timeline.origin;
    timeline.bars.push_back({.name = test.name,
                             .group = groups.at(test.run),
                             .pid = test.pid,
                             .start_micros = to_micros(start),
                             .end_micros = to_micros(start + std::max(test.seconds, 0.0)),
                             .finished = test.finished,
                             .blamed = blamed.contains({test.run, test.name}),
                             .peak_bytes = test.peak_bytes,
                             .kept_bytes = test.kept_bytes,
                             .run = test.run});
  }
  timeline.lanes = assign_lanes(timeline.bars);
}

double earliest_time(const IncidentRecord& record) {
  double earliest = record.incident.started_at;
  if (!record.timeline.empty()) earliest = std::min(earliest, record.timeline.front().time);
  for (const TestSpan& test : record.tests) earliest = std::min(earliest, test.time);
  for (const Alert& alert : record.incident.alerts) earliest = std::min(earliest, alert.time);
  return earliest;
}

}  // namespace

Timeline timeline_of(const IncidentRecord& record) {
  Timeline timeline{.origin = earliest_time(record), .charts = charts_of(record)};
  for (const HostPoint& point : record.timeline)
    timeline.micros.push_back(to_micros(point.time - timeline.origin));
  timeline.marks = marks_of(record, timeline.origin);
  add_tests(timeline, record);
  return timeline;
}

}  // namespace leakwatch
