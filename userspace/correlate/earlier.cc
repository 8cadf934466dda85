#include "correlate/earlier.h"

#include <algorithm>

namespace leakwatch {
namespace {

// Returns how far the later tests have moved.
int prepend_earlier(Report& report, const Report& earlier) {
  const int shift = static_cast<int>(earlier.tests.size());
  for (Test& test : report.tests) {
    if (test.parent) *test.parent += shift;
  }
  report.tests.insert(report.tests.begin(), earlier.tests.begin(), earlier.tests.end());
  report.leftovers = earlier.leftovers;
  std::erase_if(report.timeline, [&](const Point& point) { return point.seconds < earlier.run.seconds; });
  report.timeline.insert(report.timeline.begin(), earlier.timeline.begin(), earlier.timeline.end());
  for (const Process& process : earlier.processes) {
    if (process.ending.kind != EndingKind::running) report.processes.push_back(process);
  }
  std::ranges::stable_sort(report.processes, {}, &Process::start_seconds);

  report.containers.insert(report.containers.begin(), earlier.containers.begin(), earlier.containers.end());

  Run& run = report.run;
  run.test_count = std::ssize(report.tests);
  run.peak_bytes = std::max(run.peak_bytes, earlier.run.peak_bytes);
  run.peak_handles = std::max(run.peak_handles, earlier.run.peak_handles);
  if (run.runners.empty()) run.runners = earlier.run.runners;
  return shift;
}

}  // namespace

void prepend_earlier(Facts& facts, const Report& earlier) {
  const int shift = prepend_earlier(facts.report, earlier);
  const auto move_along = [&](std::vector<int>& tests) {
    for (int& test : tests) test += shift;
  };
  for (Leftover& leftover : facts.leftovers) move_along(leftover.blame.tests);
  for (KeptMemory& kept : facts.kept) {
    move_along(kept.blame.tests);
    kept.after_test += shift;
  }
  move_along(facts.superseded);
  for (Death& death : facts.deaths) {
    move_along(death.tests);
    if (death.thread) move_along(death.thread->tests);
  }
}

}  // namespace leakwatch
