#pragma once

#include <cstdint>

#include "model/units.h"

namespace leakwatch {

// The highest figures between the point before and `seconds`, so that thinning drops no peak.
struct Point {
  double seconds = 0;
  Bytes bytes = 0;
  std::int64_t handles = 0;
};

}  // namespace leakwatch
