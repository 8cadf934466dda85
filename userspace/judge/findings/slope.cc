#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "judge/findings/allocators.h"
#include "judge/findings/kept_memory.h"

namespace leakwatch {
namespace {

constexpr Bytes kWarmUpOfAWorker = 16 * kMiB;
constexpr Bytes kRunnerBytesPerTest = 8 * kKiB;  // pytest keeps each test's reports

// Of the live heap. Healthy suites add some 10 KiB a test.
constexpr Bytes kUsualHeapBytesPerTest = 16 * kKiB;
constexpr Bytes kSteadyGrowthWorthANote = 16 * kMiB;
constexpr std::ptrdiff_t kLeastStepsOfALine = 8;

Finding slope_finding(const KeptGroup& group, const Facts& facts) {
  const Bytes bytes = sum_of(group);
  std::vector<OriginShare> origins = facts.suite_memory_origins;
  std::vector<MemoryHolder> holders = facts.suite_memory_holders;
  for (const KeptMemory* kept : group) {
    std::ranges::copy(kept->origins, std::back_inserter(origins));
    std::ranges::copy(kept->holders, std::back_inserter(holders));
  }
  const bool is_between_tests =
      2 * sum_of(group, [](const KeptMemory& kept) { return kept.blame.phase != Phase::test; }) > bytes;
  return {.kind = FindingKind::slope,
          .bytes = bytes,
          .what = fmt::format("growth across the suite, about {} a test",
                              format_size(bytes / std::ssize(facts.report.tests))),
          .subject = "growth across the suite",
          .advice =
              is_between_tests
                  ? "It grows between tests: look at what loading a test file, or its set-up, leaves behind."
                  : "Look at what every test shares: an autouse fixture, a hook, a log handler.",
          .held_by = heaviest_chains(holders, bytes),
          .origins = std::move(origins)};
}

std::optional<Finding> judge_large_slope(KeptGroup group, const Facts& facts, const Thresholds& thresholds) {
  std::erase_if(group, [](const KeptMemory* kept) { return kept->blame.phase != Phase::test; });
  const Bytes bytes = sum_of(group);
  if (bytes < thresholds.memory_bytes) return std::nullopt;
  const Bytes expected =
      std::ssize(facts.report.tests) * kRunnerBytesPerTest + (facts.hosts - 1) * kWarmUpOfAWorker;
  const Bytes spare_bytes = bytes - expected - thresholds.memory_bytes;

  Finding finding = slope_finding(group, facts);
  if (spare_bytes < 0) {
    finding.evidence = "The runner's own records and its workers' warm-up can account for this much.";
  } else {
    finding.evidence = doubt_about(group, spare_bytes);
    finding.severity = finding.evidence.empty() ? Severity::leak : Severity::suspect;
    allow_for_allocator(finding, group, thresholds);
  }
  return finding;
}

// A warm-up or a cache grows early. A line adds its share in every quarter of its process's tests.
bool is_a_line(const KeptGroup& group, const std::vector<int>& tests_of_process) {
  std::array<Bytes, 4> quarters{};
  for (const KeptMemory* kept : group) {
    const auto place =
        std::ranges::lower_bound(tests_of_process, kept->after_test) - tests_of_process.begin();
    quarters[std::min<std::size_t>(place * quarters.size() / tests_of_process.size(), 3)] += kept->bytes;
  }
  const Bytes bytes = sum_of(group);
  return typical_step(group) <= bytes / kLeastStepsOfALine && std::ranges::min(quarters) >= bytes / 8;
}

std::optional<Finding> judge_steady_slope(const KeptGroup& group, const Facts& facts,
                                          const Thresholds& thresholds) {
  const std::vector<Test>& tests = facts.report.tests;
  std::map<int, KeptGroup> by_pid;
  for (const KeptMemory* kept : group) {
    if (kept->in_live_heap && !may_be_a_library(*kept) && kept->after_test < std::ssize(tests))
      by_pid[tests[kept->after_test].pid].push_back(kept);
  }
  std::map<int, std::vector<int>> tests_by_pid;
  for (int test = 0; test < std::ssize(tests); ++test) tests_by_pid[tests[test].pid].push_back(test);

  KeptGroup steady;
  Bytes most_unusual_bytes = 0;
  std::optional<int> filled_pid;
  for (const auto& [pid, in_process] : by_pid) {
    const Bytes unusual_bytes = sum_of(in_process) - std::ssize(tests_by_pid[pid]) * kUsualHeapBytesPerTest;
    if (unusual_bytes <= 0 || !is_a_line(in_process, tests_by_pid[pid])) continue;
    steady.insert(steady.end(), in_process.begin(), in_process.end());
    most_unusual_bytes = std::max(most_unusual_bytes, unusual_bytes);
    for (const Death& death : facts.deaths) {
      if (death.at_heap_limit && death.process.pid == pid && 4 * unusual_bytes >= death.process.peak_bytes)
        filled_pid = pid;
    }
  }
  const Bytes least = least_heap_bytes(thresholds, kSteadyGrowthWorthANote);
  if (most_unusual_bytes < least) return std::nullopt;

  Finding finding = slope_finding(steady, facts);
  finding.severity = most_unusual_bytes >= 2 * least ? Severity::suspect : Severity::note;
  finding.evidence = "The live heap grew in a straight line, whichever test ran.";
  if (filled_pid) {
    finding.severity = Severity::leak;
    finding.evidence = fmt::format("This growth filled the heap of pid {}, which then died.", *filled_pid);
  }
  return finding;
}

}  // namespace

std::optional<Finding> judge_slope(const KeptGroup& unblamed, const Facts& facts,
                                   const Thresholds& thresholds) {
  std::optional<Finding> large = judge_large_slope(unblamed, facts, thresholds);
  std::optional<Finding> steady = judge_steady_slope(unblamed, facts, thresholds);
  return large && (!steady || large->severity >= steady->severity) ? large : steady;
}

}  // namespace leakwatch
