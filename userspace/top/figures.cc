#include "top/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/text.h"

namespace leakwatch {
namespace {

std::string scaled(double value, double step, std::string_view units) {
  std::size_t power = 0;
  for (; std::abs(value) >= 999.5 && power + 1 < units.size(); ++power) value /= step;
  return fmt::format("{:.{}f}{}", value, std::abs(value) < 9.95 ? 1 : 0, units[power]);
}

// The highest value in each of `width` equal stretches of time. A stretch with no point keeps the last.
std::vector<std::int64_t> highest_by_column(std::span<const Point> points, std::int64_t Point::*figure,
                                            int width) {
  std::vector<std::int64_t> columns;
  auto next = points.begin();
  std::int64_t level = 0;
  for (int column = 1; column <= width && !points.empty(); ++column) {
    const double from = points.front().seconds;
    const double until = column == width ? INFINITY : from + (points.back().seconds - from) * column / width;
    std::optional<std::int64_t> highest;
    for (; next != points.end() && next->seconds <= until; ++next) {
      level = (*next).*figure;
      highest = std::max(highest.value_or(level), level);
    }
    columns.push_back(highest.value_or(level));
  }
  return columns;
}

}  // namespace

std::string short_size(Bytes bytes) {
  return std::abs(bytes) < kKiB ? "0" : scaled(static_cast<double>(bytes) / kKiB, 1024, "KMGTP");
}

std::string short_change(std::optional<Bytes> bytes) {
  return !bytes ? "-" : (*bytes >= kKiB ? "+" : "") + short_size(*bytes);
}

std::string short_count(std::optional<std::int64_t> count) {
  if (!count) return "-";
  return std::abs(*count) < 1000 ? std::to_string(*count)
                                 : scaled(static_cast<double>(*count) / 1000, 1000, "kMG");
}

std::string short_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::max(seconds, 0.0));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  if (whole < 2 * 86400) return fmt::format("{}h{:02}", whole / 3600, whole / 60 % 60);
  return fmt::format("{}d", whole / 86400);
}

std::string label_of_job(const Job& job) {
  const std::string& name = !job.name.empty() ? job.name : !job.id.empty() ? job.id : job.container;
  return std::string(trim(job.repository + " " + name));
}

std::string label_of_run(const Job& job, std::string_view command) {
  const std::string_view program = command.substr(0, command.find(' '));
  const std::string brief(command.substr(program.size() - base_name(program).size()));
  const std::string of_job = label_of_job(job);
  return of_job.empty() ? brief : of_job + ": " + brief;
}

std::string sparkline(std::span<const Bytes> values, int width, Bytes least_span, const Glyphs& glyphs) {
  values = values.last(std::min<std::size_t>(values.size(), width));
  if (values.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(values);
  const Bytes span = std::max(highest - lowest, least_span);
  const auto steps = std::ssize(glyphs.levels) - 2;
  std::string line;
  for (const Bytes value : values) line += glyphs.levels[1 + ((value - lowest) * steps + span / 2) / span];
  return line;
}

std::vector<std::string> area_chart(std::span<const Point> points, std::int64_t Point::*figure,
                                    std::int64_t most, int width, int height, const Glyphs& glyphs) {
  const std::int64_t steps = std::ssize(glyphs.levels) - 1;
  std::vector<std::string> rows(height);
  for (const std::int64_t value : highest_by_column(points, figure, width)) {
    const std::int64_t filled =
        std::max<std::int64_t>(value * steps * height / std::max<std::int64_t>(most, 1), 1);
    for (int row = 0; row < height; ++row)
      rows[row] += glyphs.levels[std::clamp<std::int64_t>(filled - (height - 1 - row) * steps, 0, steps)];
  }
  return rows;
}

}  // namespace leakwatch
