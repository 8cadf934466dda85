#include "judge/compare/comparison.h"

#include <algorithm>

#include "judge/findings/frames.h"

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

// Once is enough for a cause to be new, unless it may well be harmless.
bool fails_when_new(const Finding& finding) {
  const bool is_certain = finding.fate != Fate::ended_late && finding.fate != Fate::released_before_exit;
  return is_certain && finding.confirmed.value_or(true) &&
         (!finding.tests.empty() || finding.severity > Severity::note);
}

void keep_new_causes(Finding& finding, const FindingChange& entry, std::string_view directory) {
  if (fails_when_new(finding)) finding.severity = Severity::leak;
  finding.evidence = "It is not in the baseline." + (finding.evidence.empty() ? "" : " " + finding.evidence);
  if (entry.new_causes.size() == finding.causes.size()) return;

  finding.causes = entry.new_causes;
  finding.tests = entry.new_tests;
  finding.what = finding.causes.front().pattern;
  finding.count = 0;
  finding.bytes.reset();
  finding.held_by.clear();
  for (const Cause& cause : finding.causes) *finding.count += cause.count;
  std::erase_if(finding.stacks, [&](const Stack& stack) {
    return std::ranges::count(finding.causes, origin_frame(stack, directory).value_or(Frame{}),
                              &Cause::origin) == 0;
  });
}

Verdict verdict_of_news(const Report& news) {
  if (news.run.verdict < Verdict::leaks) return news.run.verdict;
  const Severity worst = news.findings.empty() ? Severity::note : news.findings.front().severity;
  if (worst >= Severity::leak) return Verdict::leaks;
  return worst == Severity::suspect || news.run.events_lost > 0 ? Verdict::suspect : Verdict::clean;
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
    if (finding.severity == Severity::fatal || finding.allowed_because) continue;
    if (entry.change != Change::appeared && entry.change != Change::worse) {
      finding.severity = Severity::note;
      finding.allowed_because = entry.change == Change::unchecked ? kNotCheckedByBaseline : kInBaseline;
    } else if (!entry.new_causes.empty()) {
      keep_new_causes(finding, entry, report.run.directory);
    } else if (entry.change == Change::worse) {
      finding.what += ", worse than in the baseline";
      if (entry.new_tests.empty()) continue;
      // The heaviest stacks would be the old culprits'.
      if (entry.new_tests.size() < finding.tests.size()) finding.stacks.clear(), finding.causes.clear();
      finding.tests = entry.new_tests;
    }
  }
  std::ranges::stable_sort(report.findings, std::greater(), [](const Finding& finding) {
    return std::pair(finding.severity, !finding.allowed_because);
  });
  report.run.verdict = verdict_of_news(report);
  return report;
}

}  // namespace leakwatch
