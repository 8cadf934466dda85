#include "judge/guards/stall_clock.h"

#include <algorithm>
#include <limits>

namespace leakwatch {

std::vector<int> StallClock::stalled(const std::deque<Test>& tests, const std::vector<int>& running,
                                     double now_seconds, double limit_seconds) {
  std::map<int, double> timed_from;
  for (const int id : running)
    timed_from[id] = timed_from_.contains(id) ? timed_from_[id] : tests[id].start_seconds;

  const auto note_progress = [&](const Test& inner) {
    const auto outer = timed_from.find(inner.parent.value_or(-1));
    if (outer != timed_from.end()) outer->second = std::max(outer->second, now_seconds);
  };
  for (; tests_seen_ < tests.size(); ++tests_seen_) note_progress(tests[tests_seen_]);
  for (const int id : running) note_progress(tests[id]);

  std::vector<int> overdue;
  for (auto& [id, from] : timed_from) {
    if (now_seconds - from <= limit_seconds) continue;
    overdue.push_back(id);
    from = std::numeric_limits<double>::infinity();
  }
  timed_from_ = std::move(timed_from);
  return overdue;
}

}  // namespace leakwatch
