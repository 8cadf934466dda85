#include "render/pile.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::ptrdiff_t kRunsThatMakeATrend = 3;
constexpr std::ptrdiff_t kTrendRows = 8;
constexpr std::int64_t kTrendBarWidth = 24;

// Everything left up to and including one run.
struct PileLevel {
  double time = 0;
  std::int64_t count = 0;
  Bytes bytes = 0;
};

std::vector<PileLevel> levels_by_run(std::vector<PiledThing>& things) {
  std::ranges::stable_sort(things, {}, &PiledThing::run_started_at);
  std::vector<PileLevel> levels;
  PileLevel level;
  for (const PiledThing& thing : things) {
    if (levels.empty() || thing.run_started_at != level.time) levels.emplace_back();
    level = {thing.run_started_at, level.count + 1, level.bytes + thing.bytes};
    levels.back() = level;
  }
  return levels;
}

Table trend_table(const std::vector<PileLevel>& levels) {
  Table table{.columns = {"Up to (UTC)", "Runs", "Left", "Memory", ""}};
  const std::ptrdiff_t rows = std::min(std::ssize(levels), kTrendRows);
  for (std::ptrdiff_t row = 1; row <= rows; ++row) {
    const std::ptrdiff_t runs = row * std::ssize(levels) / rows;
    const PileLevel& level = levels[runs - 1];
    const auto width = std::max<std::int64_t>(level.count * kTrendBarWidth / levels.back().count, 1);
    table.rows.push_back({{utc_date(level.time).substr(0, 19)},
                          count_cell(runs),
                          count_cell(level.count),
                          size_cell(level.bytes),
                          {std::string(width, '#')}});
  }
  return table;
}

std::string main_source(const std::vector<PiledThing>& things) {
  std::map<std::string_view, std::int64_t> counts;
  for (const PiledThing& thing : things) ++counts[thing.source];
  const auto& [source, count] =
      *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return fmt::format("{} of the {} come from {}.", format_count(count), format_count(std::ssize(things)),
                     literal(source));
}

}  // namespace

std::string pile_trend(std::vector<PiledThing> things) {
  const std::vector<PileLevel> levels = levels_by_run(things);
  const std::ptrdiff_t runs = std::ssize(levels);
  if (runs < kRunsThatMakeATrend) return {};
  const PileLevel& all = levels.back();
  Document document;
  document.add_table(fmt::format("They pile up: {} in {} left {}, about {} a run", count_of(runs, "run"),
                                 format_duration(all.time - levels.front().time), format_size(all.bytes),
                                 format_size(all.bytes / runs)),
                     trend_table(levels));
  document.blocks.emplace_back(Paragraph{main_source(things)});
  return as_text(document);
}

}  // namespace leakwatch
