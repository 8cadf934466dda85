#include "judge/pressure/series.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSeriesPoints = 320;
constexpr Nanos kMaxSeriesAge = 6h;
constexpr int kAgePerGap = 16;  // points of age A are kept about A/16 apart

}  // namespace

void AgingSeries::add(Nanos time, std::int64_t value) {
  if (!empty() && time <= points_.back().time) {
    points_.back().value = value;
    return;
  }
  points_.push_back({time, value});
  if (points_.size() >= kMaxSeriesPoints) thin();
}

std::int64_t AgingSeries::ago(Nanos age) const {
  const auto after = first_in(age);
  if (after == points_.begin()) return after->value;
  const auto before = after - 1;
  const double part =
      to_seconds(points_.back().time - age - before->time) / to_seconds(after->time - before->time);
  return before->value + static_cast<std::int64_t>(part * static_cast<double>(after->value - before->value));
}

std::int64_t AgingSeries::lowest_in(Nanos window) const {
  const auto lowest = std::ranges::min_element(first_in(window), points_.end(), {}, &Reading::value);
  return std::min(lowest->value, ago(window));
}

int AgingSeries::points_in(Nanos window) const { return static_cast<int>(points_.end() - first_in(window)); }

std::vector<AgingSeries::Reading>::const_iterator AgingSeries::first_in(Nanos window) const {
  const Nanos start = points_.back().time - window;
  return std::partition_point(points_.begin(), points_.end(),
                              [&](const Reading& point) { return point.time < start; });
}

void AgingSeries::thin() {
  const Nanos now = points_.back().time;
  std::size_t kept = 0;
  for (const Reading& point : points_) {
    const Nanos age = now - point.time;
    if (age > kMaxSeriesAge) continue;
    const Nanos gap = std::max<Nanos>(age / kAgePerGap, 20ms);
    if (kept == 0 || age == 0ns || point.time - points_[kept - 1].time >= gap) points_[kept++] = point;
  }
  points_.resize(kept);
}

}  // namespace leakwatch
