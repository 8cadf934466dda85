#include "judge/compare/merge.h"

#include <doctest/doctest.h>

namespace leakwatch {

TEST_CASE("the runs of a job add up where they overlap") {
  Report unit{
      .run = {.id = "a", .verdict = Verdict::clean, .peak_bytes = 30, .started_at = 100, .seconds = 4}};
  unit.tests = {{.name = "u"}};
  unit.timeline = {{2, 10, 1}, {4, 30, 1}};
  Report system{
      .run = {.id = "b", .verdict = Verdict::leaks, .peak_bytes = 50, .started_at = 103, .seconds = 5}};
  system.tests = {{.name = "outer", .start_seconds = 1}, {.name = "inner", .parent = 0}};
  system.timeline = {{2, 50, 2}, {5, 5, 2}};
  const Report build{.run = {.id = "c", .verdict = Verdict::no_tests, .started_at = 101}};

  const Report job = merge_reports({system, build, unit});
  CHECK(job.run.id == "a+c+b");
  CHECK(job.run.verdict == Verdict::leaks);
  CHECK(job.run.seconds == 8);
  CHECK(job.run.peak_bytes == 80);
  CHECK(job.tests.at(1).start_seconds == 4);
  CHECK(job.tests.at(2).parent == 1);
  CHECK(job.timeline.back().bytes == 5);
  CHECK(merge_reports({build, unit}).run.verdict == Verdict::clean);
  CHECK(merge_reports({build, build}).run.verdict == Verdict::no_tests);
}

}  // namespace leakwatch
