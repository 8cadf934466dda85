#include "judge/budgets.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "model/text.h"

namespace leakwatch {
namespace {

struct BudgetFigure {
  std::string_view name;
  std::optional<std::int64_t> Budget::*limit;
  std::int64_t Test::*used;
};

constexpr std::array kBudgetFigures{
    BudgetFigure{"peak memory", &Budget::peak_bytes, &Test::peak_bytes},
    BudgetFigure{"kept memory", &Budget::kept_bytes, &Test::kept_bytes},
    BudgetFigure{"handles left", &Budget::handles_left, &Test::handles_left},
};

Finding over_budget(const Budget& budget, const BudgetFigure& figure, std::int64_t used) {
  const bool is_count = figure.used == &Test::handles_left;
  const bool is_rise = figure.used == &Test::peak_bytes && !budget.test.empty();
  const std::int64_t limit = *(budget.*figure.limit);
  const std::string scope = budget.test.empty() ? "the run" : budget.test;
  Finding finding{.kind = FindingKind::limit,
                  .severity = Severity::leak,
                  .what = fmt::format("{} over the budget of {} for {}", is_rise ? "peak rise" : figure.name,
                                      is_count ? format_count(limit) : format_size(limit), scope),
                  .subject = fmt::format("budget of {} for {}", figure.name, scope),
                  .advice = "Use less, or raise the budget in .leakwatch.yaml."};
  (is_count ? finding.count : finding.bytes) = used;
  return finding;
}

std::optional<Finding> judge_run_budget(const Report& report, const Budget& budget,
                                        const BudgetFigure& figure) {
  std::int64_t used = 0;
  for (const Test& test : report.tests) used += test.parent ? 0 : test.*figure.used;
  if (figure.used == &Test::peak_bytes) used = report.run.peak_bytes;
  if (used <= *(budget.*figure.limit)) return std::nullopt;
  return over_budget(budget, figure, used);
}

// The finding's amount is that of the worst test.
std::optional<Finding> judge_test_budget(std::vector<const Test*> tests, const Budget& budget,
                                         const BudgetFigure& figure) {
  std::erase_if(tests, [&](const Test* test) { return test->*figure.used <= *(budget.*figure.limit); });
  if (tests.empty()) return std::nullopt;
  std::ranges::stable_sort(tests, std::greater(), figure.used);
  Finding finding = over_budget(budget, figure, tests.front()->*figure.used);
  std::unordered_set<std::string_view> named;
  for (const Test* test : tests) {
    if (named.insert(test->name).second) finding.tests.push_back(test->name);
    note_package(finding, *test);
  }
  return finding;
}

// Only the innermost: the figures of a test that ran others are theirs too.
std::vector<const Test*> tests_under(const Report& report, const Budget& budget) {
  std::vector<const Test*> covered;
  std::unordered_set<const Test*> outer;
  for (const Test& test : report.tests) {
    if (!matches_test(budget.test, test.name, test.package)) continue;
    covered.push_back(&test);
    if (test.parent && *test.parent < std::ssize(report.tests)) outer.insert(&report.tests[*test.parent]);
  }
  std::erase_if(covered, [&](const Test* test) { return outer.contains(test); });
  return covered;
}

constexpr std::string_view kMatchesNoTest = "matches no test";

Finding idle_budget(const Budget& budget) {
  const std::string what = fmt::format("the budget for {} {}", budget.test, kMatchesNoTest);
  return {.kind = FindingKind::limit,
          .what = what,
          .subject = what,
          .advice = "check its pattern in .leakwatch.yaml"};
}

}  // namespace

bool is_idle_budget(const Finding& finding) {
  return finding.kind == FindingKind::limit && finding.severity == Severity::note &&
         finding.subject.ends_with(kMatchesNoTest);
}

std::vector<Finding> judge_budgets(const Report& report, std::span<const Budget> budgets) {
  std::vector<Finding> findings;
  for (const Budget& budget : budgets) {
    const bool whole_run = budget.test.empty();
    const std::vector<const Test*> tests = tests_under(report, budget);
    if (!whole_run && tests.empty() && !report.run.live) findings.push_back(idle_budget(budget));
    for (const BudgetFigure& figure : kBudgetFigures) {
      if (!(budget.*figure.limit)) continue;
      auto finding =
          whole_run ? judge_run_budget(report, budget, figure) : judge_test_budget(tests, budget, figure);
      if (finding) findings.push_back(std::move(*finding));
    }
  }
  return findings;
}

}  // namespace leakwatch
