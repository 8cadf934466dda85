#include "correlate/timeline.h"

#include <algorithm>

namespace leakwatch {
namespace {

Point highest(const Point& earlier, const Point& later) {
  return {std::max(earlier.seconds, later.seconds), std::max(earlier.bytes, later.bytes),
          std::max(earlier.handles, later.handles)};
}

}  // namespace

void PeakTimeline::add(Point now) {
  if (points_.empty()) {
    append(now);
  } else if (now.seconds < point_opened_at_ + resolution_seconds_) {
    points_.back() = highest(points_.back(), now);
  } else {
    // Nothing moved in the quiet since the last point, so the new figures must not spread over it.
    const double quiet_until = now.seconds - resolution_seconds_ / 2;
    if (quiet_until > points_.back().seconds + resolution_seconds_) {
      append({quiet_until, latest_.bytes, latest_.handles});
    }
    append(highest(latest_, now));
  }
  latest_ = now;
}

void PeakTimeline::append(Point point) {
  if (points_.size() >= capacity_) halve();
  points_.push_back(point);
  point_opened_at_ = point.seconds;
}

void PeakTimeline::halve() {
  while (points_.size() > capacity_ * 3 / 4) {
    resolution_seconds_ *= 2;
    std::vector<Point> merged;
    double opened_at = 0;
    for (const Point& point : points_) {
      if (!merged.empty() && point.seconds < opened_at + resolution_seconds_) {
        merged.back() = highest(merged.back(), point);
      } else {
        merged.push_back(point);
        opened_at = point.seconds;
      }
    }
    points_ = std::move(merged);
  }
}

}  // namespace leakwatch
