#include "judge/findings/harm.h"

#include <algorithm>

#include "judge/findings/rules.h"

namespace leakwatch {
namespace {

constexpr double kBulkOfAmount = 0.8;
constexpr std::size_t kMaxVictimsListed = 1000;

}  // namespace

TestOutcomes::TestOutcomes(const Facts& facts)
    : report_(facts.report),
      superseded_(facts.superseded.begin(), facts.superseded.end()),
      some_test_failed_(std::ranges::count(facts.report.tests, "failed", &Test::outcome) > 0) {
  for (const Process& process : report_.processes) {
    if (process.ending.kind != EndingKind::running) process_failed_[process.pid] = process.ending.status != 0;
  }
}

std::vector<int> TestOutcomes::real(std::vector<int> tests) const {
  std::erase_if(tests, [&](int test) {
    return test < 0 || test >= std::ssize(report_.tests) || superseded_.contains(test);
  });
  return tests;
}

Harm TestOutcomes::harm_to_one(const Test& test) const {
  if (!test.outcome.empty()) return test.outcome == "failed" ? Harm::certain : Harm::none;
  const auto process = process_failed_.find(test.pid);
  if (report_.run.exit_status == 0) return Harm::none;
  if (process == process_failed_.end()) return report_.run.exit_status ? Harm::possible : Harm::none;
  if (!process->second) return Harm::none;
  return test.finished ? Harm::possible : Harm::certain;
}

Harm TestOutcomes::harm_to(const std::vector<int>& refused) const {
  const std::vector<int> tests = real(refused);
  // A failed run with no failed test broke in a hook, or while it started.
  if (tests.empty())
    return report_.run.exit_status.value_or(0) != 0 && !some_test_failed_ ? Harm::possible : Harm::none;
  Harm worst = Harm::none;
  for (const int test : tests) worst = std::max(worst, harm_to_one(report_.tests[test]));
  return worst;
}

void TestOutcomes::add_victims(Finding& finding, const std::vector<int>& refused) const {
  for (const int id : real(refused)) {
    const Test& test = report_.tests[id];
    if (harm_to_one(test) != Harm::none && finding.victims.size() < kMaxVictimsListed &&
        std::ranges::count(finding.victims, test.name) == 0)
      finding.victims.push_back(test.name);
  }
}

bool TestOutcomes::is_inside(int test, int outer) const {
  for (std::optional<int> id = test; id; id = report_.tests[*id].parent) {
    if (*id == outer) return true;
  }
  return false;
}

bool TestOutcomes::overlap(const std::vector<int>& a, const std::vector<int>& b) const {
  const std::vector<int> others = real(b);
  return std::ranges::any_of(real(a), [&](int one) {
    return std::ranges::any_of(others,
                               [&](int other) { return is_inside(one, other) || is_inside(other, one); });
  });
}

void TestOutcomes::blame(Finding& finding, const AmountByTests& amounts) const {
  std::vector<std::int64_t> sorted;
  std::int64_t total = 0;
  for (const auto& [tests, amount] : amounts) total += sorted.emplace_back(amount);
  std::ranges::sort(sorted, std::greater());
  // Those that make up the bulk, and the others that have about as much as the least of them.
  std::int64_t least = 0;
  std::int64_t covered = 0;
  for (const std::int64_t amount : sorted) {
    if (static_cast<double>(covered) >= kBulkOfAmount * static_cast<double>(total)) break;
    covered += amount;
    least = amount / 2;
  }

  std::map<int, std::int64_t> weights;
  for (const auto& [tests, amount] : amounts) {
    if (amount < least) continue;
    const std::vector<int> culprits = real(tests);
    finding.one_of |= culprits.size() > 1;
    for (const int test : culprits) weights[test] += amount;
  }
  finding.tests = names_by_weight(weights, report_.tests);
  for (const auto& [test, weight] : weights) note_package(finding, report_.tests[test]);
}

}  // namespace leakwatch
