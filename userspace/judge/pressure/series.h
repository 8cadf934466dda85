#pragma once

#include <cstdint>
#include <vector>

#include "model/units.h"

namespace leakwatch {

// One figure over time. Points thin out as they age, so that hours fit in a few hundred of them.
class AgingSeries {
 public:
  // Times must rise.
  void add(Nanos time, std::int64_t value);

  bool empty() const { return points_.empty(); }
  std::int64_t latest() const { return points_.back().value; }

  // The rest look back from the latest point. Before the first point, the figure is taken as level.
  std::int64_t ago(Nanos age) const;
  std::int64_t rise_over(Nanos window) const { return latest() - ago(window); }
  std::int64_t lowest_in(Nanos window) const;
  int points_in(Nanos window) const;

 private:
  struct Reading {
    Nanos time;
    std::int64_t value;
  };

  std::vector<Reading>::const_iterator first_in(Nanos window) const;
  void thin();

  std::vector<Reading> points_;
};

}  // namespace leakwatch
