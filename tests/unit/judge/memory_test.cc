#include <doctest/doctest.h>
#include <fmt/core.h>

#include "judge/findings/judge.h"

namespace leakwatch {
namespace {

// A run of one process, whose adapter reads the live heap.
struct HeapRun : Facts {
  HeapRun() { hosts = 1; }

  void cases(const std::string& function, int count, Bytes bytes, Phase phase = Phase::test) {
    for (int i = 0; i < count; ++i) {
      const int test = static_cast<int>(report.run.test_count++);
      report.tests.push_back({.name = fmt::format("{}[{}]", function, test), .finished = true, .pid = 7});
      const Attribution blame{phase, phase == Phase::test ? std::vector{test} : std::vector<int>()};
      if (bytes > 0)
        kept.push_back({.blame = blame, .bytes = bytes, .in_live_heap = true, .after_test = test});
    }
  }
  std::vector<Finding> findings(const RunSettings& settings = {}) const {
    return judge_run(*this, settings).findings;
  }
  Finding only_finding(const RunSettings& settings = {}) const {
    const std::vector<Finding> all = findings(settings);
    REQUIRE(all.size() == 1);
    return all.front();
  }
};

}  // namespace

TEST_CASE("a small leak is told by its shape") {
  HeapRun run;
  run.cases("t.py::test_renders", 8, 2 * kMiB);
  Severity expected = Severity::leak;
  SUBCASE("other tests run afterwards") { run.cases("t.py::test_other", 20, 0); }
  SUBCASE("the same code goes on, and keeps nothing") {
    run.cases("t.py::test_renders", 4, 0);
    expected = Severity::note;
  }
  SUBCASE("it may be garbage") {
    for (KeptMemory& kept : run.kept) kept.may_be_garbage = true;
    expected = Severity::suspect;
  }
  SUBCASE("its holder is bounded") {
    run.kept.front().holders.push_back({"shop.load.<cache>", 2 * kMiB, true});
    expected = Severity::note;
  }
  CHECK(run.only_finding().severity == expected);
  CHECK(run.only_finding().tests.size() == 8);
}

TEST_CASE("as little in pages, or under a raised threshold, is no finding") {
  HeapRun run;
  run.cases("t.py::test_renders", 8, 2 * kMiB);
  CHECK(run.findings({.thresholds = {.memory_bytes = 200 * kMiB}}).empty());
  CHECK(run.findings({.thresholds = {.step_bytes = 4 * kMiB}}).empty());
  for (KeptMemory& kept : run.kept) kept.in_live_heap = false;
  CHECK(run.findings().empty());
}

TEST_CASE("what every test of many files keeps is a slope, but a warm-up is not") {
  HeapRun run;
  for (const std::string file : {"a", "b", "c"}) run.cases(file + ".py::test_x", 10, 2 * kMiB);
  CHECK(run.only_finding().kind == FindingKind::slope);
  CHECK(run.only_finding().tests.empty());

  HeapRun warming;
  for (int i = 0; i < 400; ++i) warming.cases(fmt::format("t{}.py::test_x", i), 1, i < 280 ? 100 * kKiB : 0);
  CHECK(warming.findings().empty());
}

TEST_CASE("growth between tests explains a death at the heap limit") {
  HeapRun run;
  run.cases("route", 28, 8 * kMiB, Phase::between_tests);
  CHECK(run.only_finding().severity == Severity::suspect);
  run.deaths.push_back({.process = {.pid = 7, .peak_bytes = 350 * kMiB}, .at_heap_limit = true});
  const Finding slope = run.findings().at(1);
  CHECK(slope.kind == FindingKind::slope);
  CHECK(slope.severity == Severity::leak);
}

TEST_CASE("repeats turn doubt about memory into an answer") {
  HeapRun run;
  run.cases("t.py::test_loads", 1, 6 * kMiB);
  RepeatedTest& repeated = run.repeated["t.py::test_loads[0]"];
  repeated = {.repeats = 4, .least_step_bytes = 100 * kKiB, .in_live_heap = true};
  CHECK(run.only_finding().confirmed == false);
  repeated.least_step_bytes = 6 * kMiB;
  CHECK(run.only_finding().severity == Severity::leak);
  repeated.failed = true;
  CHECK(run.only_finding().severity == Severity::note);
  CHECK_FALSE(run.only_finding().confirmed.has_value());
}

}  // namespace leakwatch
