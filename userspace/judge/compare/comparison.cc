#include "judge/compare/comparison.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr std::size_t kMovedTestsKept = 100;
constexpr Bytes kWeightOfHandle = 4 * kMiB;  // puts handles and bytes on one scale, for ranking

std::vector<MovedTest> moved_tests(const RunUsage& before, const RunUsage& after) {
  std::unordered_map<std::string_view, Bytes> distances;
  const auto add = [&](std::int64_t TestUsage::*figure, std::int64_t noise, Bytes weight) {
    for (const auto& [name, shift] : real_shifts(before, after, figure, noise)) {
      if (!after.ran(name) || about_equal(before.of(name).*figure, after.of(name).*figure, noise)) continue;
      distances[name] += std::abs(shift) * weight;
    }
  };
  add(&TestUsage::peak_bytes, kTestNoise, 1);
  add(&TestUsage::kept_bytes, kTestNoise, 1);
  add(&TestUsage::handles_left, 0, kWeightOfHandle);

  std::vector<MovedTest> moved;
  moved.reserve(distances.size());
  for (const auto& [name, distance] : distances) {
    moved.push_back({name, before.ran(name) ? std::optional(before.of(name)) : std::nullopt, after.of(name)});
  }
  std::ranges::sort(moved, {},
                    [&](const MovedTest& test) { return std::pair(-distances[test.name], test.name); });
  moved.resize(std::min(moved.size(), kMovedTestsKept));
  return moved;
}

std::int64_t tests_only_in(const RunUsage& one, const RunUsage& other) {
  return std::ranges::count_if(one.tests, [&](const auto& entry) { return !other.ran(entry.first); });
}

}  // namespace

Comparison compare_runs(const Report& before, const Report& after) {
  const RunUsage was(before);
  const RunUsage now(after);
  Comparison comparison{.before = before.run,
                        .after = after.run,
                        .total_before = was.total,
                        .total_after = now.total,
                        .tests_added = tests_only_in(now, was),
                        .tests_removed = tests_only_in(was, now),
                        .findings = finding_changes(before, after),
                        .moved = moved_tests(was, now)};
  std::ranges::stable_sort(comparison.findings, {}, [](const FindingChange& entry) {
    return std::pair(entry.change == Change::same, entry.change);
  });
  return comparison;
}

Report only_news(Report report, std::span<const FindingChange> changes) {
  for (std::size_t i = 0; i < report.findings.size(); ++i) {
    Finding& finding = report.findings[i];
    const FindingChange& entry = changes[i];
    if (finding.severity == Severity::fatal || finding.allowed_because || entry.change == Change::appeared)
      continue;
    if (entry.change != Change::worse) {
      finding.severity = Severity::note;
      finding.allowed_because = "it is in the baseline";
      continue;
    }
    finding.what += ", worse than in the baseline";
    if (entry.new_tests.empty()) continue;
    // The heaviest stacks would be the old culprits'.
    if (entry.new_tests.size() < finding.tests.size()) finding.stacks.clear();
    finding.tests = entry.new_tests;
  }
  std::ranges::stable_sort(report.findings, std::greater(), &Finding::severity);
  return report;
}

}  // namespace leakwatch
