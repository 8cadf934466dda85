#include "judge/guards/breach.h"

#include <fmt/core.h>

#include <algorithm>

namespace leakwatch {
namespace {

// A culprit holds a tenth of the total, and is not dwarfed by another.
constexpr int kLeastPartOfTotal = 10;
constexpr int kLeastPartOfLargest = 4;

std::vector<std::string> ceiling_culprits(const std::map<std::string, std::int64_t>& held,
                                          std::int64_t total) {
  std::vector<std::pair<std::string, std::int64_t>> ranked(held.begin(), held.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& holder) { return holder.second; });
  std::vector<std::string> names;
  for (const auto& [name, amount] : ranked) {
    if (amount < total / kLeastPartOfTotal || amount < ranked.front().second / kLeastPartOfLargest) break;
    names.push_back(name);
  }
  return names;
}

}  // namespace

std::optional<Ceiling> passed_ceiling(const Guards& guards, const Totals& totals) {
  if (guards.max_memory_bytes && totals.memory_bytes > *guards.max_memory_bytes) return Ceiling::memory;
  if (guards.max_handles && totals.handles > *guards.max_handles) return Ceiling::handles;
  return std::nullopt;
}

Finding ceiling_finding(Ceiling ceiling, const Guards& guards, const Totals& totals,
                        const std::map<std::string, std::int64_t>& held) {
  const bool is_memory = ceiling == Ceiling::memory;
  const std::int64_t total = is_memory ? totals.memory_bytes : totals.handles;
  Finding finding{.kind = FindingKind::ceiling,
                  .severity = Severity::fatal,
                  .tests = ceiling_culprits(held, total),
                  .what = "the run passed its ceiling of ",
                  .subject = is_memory ? "the memory ceiling" : "the handle ceiling",
                  .advice = "`leakwatch report` shows where each thread was."};
  (is_memory ? finding.bytes : finding.count) = total;
  finding.what += is_memory ? format_size(guards.max_memory_bytes.value_or(0))
                            : count_of(guards.max_handles.value_or(0), "handle");
  if (!finding.tests.empty()) return finding;

  std::int64_t in_tests = 0;
  for (const auto& [name, amount] : held) in_tests += amount;
  finding.what += 2 * in_tests >= total ? fmt::format(", with no single culprit: {} each hold a little",
                                                      count_of(std::ssize(held), "test"))
                                        : ", mostly outside any test";
  return finding;
}

Finding stall_finding(const std::string& test, double limit_seconds) {
  return {.kind = FindingKind::stall,
          .severity = Severity::fatal,
          .tests = {test},
          .what = "a test ran for more than " + format_duration(limit_seconds),
          .subject = "the stall limit",
          .advice = "`leakwatch report` shows where each thread was."};
}

Finding as_dry_run(Finding finding) {
  finding.severity = Severity::suspect;
  finding.advice = "This was a dry run, or the run would have been stopped here.";
  return finding;
}

}  // namespace leakwatch
