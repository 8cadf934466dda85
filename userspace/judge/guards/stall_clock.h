#pragma once

#include <deque>
#include <map>
#include <vector>

#include "model/report.h"

namespace leakwatch {

// Finds the tests that have run for too long. A file or a package is timed only while no test runs
// inside it, since it may rightly take many times the limit.
class StallClock {
 public:
  // `tests` only ever grows, and `running` are indexes into it. Each stall is returned once.
  std::vector<int> stalled(const std::deque<Test>& tests, const std::vector<int>& running, double now_seconds,
                           double limit_seconds);

 private:
  std::size_t tests_seen_ = 0;
  std::map<int, double> timed_from_;
};

}  // namespace leakwatch
