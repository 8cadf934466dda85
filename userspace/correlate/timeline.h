#pragma once

#include <vector>

#include "model/report.h"

namespace leakwatch {

// Memory and handles over time, in bounded space. When it is full it halves its resolution, and
// each point keeps the highest figures that it stands for.
class PeakTimeline {
 public:
  explicit PeakTimeline(std::size_t capacity) : capacity_(capacity) {}

  void add(Point now);
  const std::vector<Point>& points() const { return points_; }

 private:
  void append(Point point);
  void halve();

  std::size_t capacity_;
  double resolution_seconds_ = 0.01;
  double point_opened_at_ = 0;
  Point latest_;
  std::vector<Point> points_;
};

}  // namespace leakwatch
