#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "judge/compare/changes.h"
#include "judge/compare/usage.h"

namespace leakwatch {

struct MovedTest {
  std::string_view name;
  std::optional<TestUsage> before;  // absent where it did not run
  TestUsage after;
};

// Two runs side by side. It refers to their reports.
struct Comparison {
  const Run& before;
  const Run& after;
  TestUsage total_before;
  TestUsage total_after;
  std::int64_t tests_added = 0;
  std::int64_t tests_removed = 0;
  std::vector<FindingChange> findings;  // bad news first
  std::vector<MovedTest> moved;         // the furthest first
};

Comparison compare_runs(const Report& before, const Report& after);

// What a baseline gives as its reason for allowing a finding.
inline constexpr const char* kInBaseline = "it is in the baseline";
inline constexpr const char* kNotCheckedByBaseline = "the baseline's run did not look for it";

inline bool is_known_from_baseline(const Finding& finding) {
  return finding.allowed_because == kInBaseline || finding.allowed_because == kNotCheckedByBaseline;
}

// The report as a gate with a baseline sees it. A finding that is no worse than it was becomes an allowed
// note. A new cause is a leak, and is all that its finding shows. Nothing excuses a fatal one.
Report only_news(Report report, std::span<const FindingChange> changes);

}  // namespace leakwatch
