#include "judge/budgets.h"

#include <doctest/doctest.h>

namespace leakwatch {
namespace {

std::vector<Finding> against_budget(const Budget& budget) {
  Report report;
  report.run.peak_bytes = kGiB;
  report.tests = {{.name = "unit/a", .peak_bytes = 100 * kMiB, .handles_left = 1},
                  {.name = "unit/b", .peak_bytes = 300 * kMiB, .kept_bytes = 10 * kMiB, .handles_left = 2},
                  {.name = "suite", .peak_bytes = 900 * kMiB, .kept_bytes = 5 * kMiB},
                  {.name = "suite/inner", .parent = 2, .peak_bytes = 900 * kMiB, .kept_bytes = 5 * kMiB}};
  return judge_budgets(report, {&budget, 1});
}

}  // namespace

TEST_CASE("a budget blames the tests that it covers and that go over, worst first") {
  const auto findings = against_budget({.test = "unit/*", .peak_bytes = 100 * kMiB, .handles_left = 0});
  REQUIRE(findings.size() == 2);
  CHECK(findings[0].tests == std::vector<std::string>{"unit/b"});
  CHECK(findings[0].bytes == 300 * kMiB);
  CHECK(findings[0].what == "peak rise over the budget of 100 MiB for unit/*");
  CHECK(findings[1].tests == std::vector<std::string>{"unit/b", "unit/a"});
  CHECK(findings[1].severity == Severity::leak);
  CHECK(against_budget({.test = "unit/*", .peak_bytes = 300 * kMiB, .handles_left = 2}).empty());
}

TEST_CASE("a budget counts an inner test once") {
  CHECK(against_budget({.test = "suite*", .kept_bytes = 0}).at(0).tests ==
        std::vector<std::string>{"suite/inner"});
  CHECK(against_budget({.kept_bytes = 15 * kMiB}).empty());
  CHECK(against_budget({.kept_bytes = 14 * kMiB}).at(0).bytes == 15 * kMiB);
}

TEST_CASE("a run's peak is held against the run's budget") {
  CHECK(against_budget({.peak_bytes = kGiB}).empty());
  CHECK(against_budget({.peak_bytes = kGiB - 1}).at(0).tests.empty());
}

TEST_CASE("a budget that covers no test says so") {
  const auto findings = against_budget({.test = "nit/*", .handles_left = 0});
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].severity == Severity::note);
}

}  // namespace leakwatch
