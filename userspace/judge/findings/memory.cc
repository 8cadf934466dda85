#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "judge/findings/patterns.h"
#include "judge/findings/rules.h"

namespace leakwatch {
namespace {

using KeptGroup = std::vector<const KeptMemory*>;

constexpr Bytes kHugePage = 2 * kMiB;
constexpr Bytes kSmallWarmUp = 4 * kMiB;
constexpr Bytes kWarmUpOfAWorker = 16 * kMiB;
constexpr Bytes kRunnerBytesPerTest = 8 * kKiB;  // pytest keeps each test's reports
constexpr int kDataPerCodeByte = 8;              // the most that loading a library is taken to cost

Bytes sum_of(const KeptGroup& group, const std::function<bool(const KeptMemory&)>& counts = nullptr) {
  Bytes bytes = 0;
  for (const KeptMemory* kept : group) bytes += !counts || counts(*kept) ? kept->bytes : 0;
  return bytes;
}

std::vector<OriginShare> origins_of(const KeptGroup& group) {
  std::vector<OriginShare> origins;
  for (const KeptMemory* kept : group) std::ranges::copy(kept->origins, std::back_inserter(origins));
  return origins;
}

// Half of the group's bytes are in steps at least this large.
Bytes typical_step(KeptGroup group) {
  std::ranges::sort(group, std::greater(), &KeptMemory::bytes);
  Bytes half = sum_of(group) / 2;
  return (*std::ranges::find_if(group, [&](const KeptMemory* kept) { return (half -= kept->bytes) <= 0; }))
      ->bytes;
}

bool may_be_a_library(const KeptMemory& kept) { return kept.bytes <= kept.code_bytes * kDataPerCodeByte; }

// Why the memory may be no leak, where some doubt covers enough of it.
std::string_view doubt_about(const KeptGroup& group, Bytes spare_bytes) {
  if (sum_of(group, [](const KeptMemory& kept) { return kept.may_be_garbage; }) > spare_bytes) {
    return "It may be garbage: no adapter has had the runtime collect since.";
  }
  if (sum_of(group, may_be_a_library) > spare_bytes) {
    return "A library was loaded meanwhile, and may account for it; load it before the tests to tell.";
  }
  if (sum_of(group, [](const KeptMemory& kept) { return kept.fate != Fate::held; }) > spare_bytes) {
    return "It was released after the last test, perhaps by a fixture; a passing run would tell.";
  }
  return {};
}

// How tests may be related, and which of a related group's members share one cause.
struct Relation {
  std::function<std::string(std::string_view)> key;
  std::function<bool(Bytes step, Bytes typical)> belongs;
};

class MemoryJudge {
 public:
  MemoryJudge(const Facts& facts, const Thresholds& thresholds) : facts_(facts), thresholds_(thresholds) {}

  std::vector<Finding> judge() {
    KeptGroup steps;
    KeptGroup small;
    for (const KeptMemory& kept : facts_.kept) {
      // An allocator has some room in hand, so a step can show as slightly less than was taken.
      if (kept.blame.phase == Phase::test)
        (kept.bytes >= thresholds_.step_bytes * 15 / 16 ? steps : small).push_back(&kept);
    }
    const Relation same_function{
        test_family, [](Bytes step, Bytes typical) { return step >= std::min(typical / 8, kSmallWarmUp); }};
    const Relation same_file{test_module, [](Bytes step, Bytes typical) { return step >= typical / 4; }};
    const Relation same_amount{
        [](std::string_view) { return "tests that each keep as much"; },
        [](Bytes step, Bytes typical) { return std::abs(step - typical) <= typical / 6; }};
    for (const Relation& relation : {same_function, same_file, same_amount})
      steps = blame_related(steps, relation);

    small.insert(small.end(), steps.begin(), steps.end());
    judge_slope(small);
    judge_phase(Phase::start_up, "during start-up and collection");
    judge_phase(Phase::between_tests, "between tests");
    judge_phase(Phase::shutdown, "during shutdown");
    return std::move(findings_);
  }

 private:
  // Returns the steps that it did not blame.
  KeptGroup blame_related(const KeptGroup& steps, const Relation& relation) {
    if (sum_of(steps) < thresholds_.memory_bytes) return steps;
    std::map<std::string, int> population;
    for (const Test& test : facts_.report.tests) ++population[relation.key(test.name)];
    std::map<std::pair<std::string, bool>, KeptGroup> groups;
    for (const KeptMemory* kept : steps) {
      const auto& tests = kept->blame.tests;
      groups[{relation.key(facts_.report.tests[tests.front()].name), tests.size() > 1}].push_back(kept);
    }

    KeptGroup rest;
    for (const auto& [key, group] : groups) {
      const Bytes typical = typical_step(group);
      KeptGroup guilty;
      for (const KeptMemory* kept : group)
        (relation.belongs(kept->bytes, typical) ? guilty : rest).push_back(kept);
      // Small growth in every test comes a huge page at a time, and lands on whichever test is running.
      const bool is_huge_pages =
          std::abs(typical - kHugePage) <= kHugePage / 8 && 2 * std::ssize(guilty) <= population[key.first];
      if (key.first.empty() || is_huge_pages || sum_of(guilty) < thresholds_.memory_bytes) {
        rest.insert(rest.end(), guilty.begin(), guilty.end());
      } else {
        findings_.push_back(blame(key.first, guilty));
      }
    }
    return rest;
  }

  Finding blame(const std::string& subject, const KeptGroup& group) const {
    std::map<int, std::int64_t> weights;
    std::set<int> hosts;
    for (const KeptMemory* kept : group) {
      for (const int test : kept->blame.tests) weights[test] += kept->bytes;
      hosts.insert(kept->blame.host);
    }
    const Bytes bytes = sum_of(group);
    const bool by_left_thread = 2 * sum_of(group, &KeptMemory::by_left_thread) > bytes;
    std::string_view doubt = doubt_about(group, bytes - thresholds_.memory_bytes);
    if (doubt.empty() && hosts.size() == group.size() && typical_step(group) < thresholds_.memory_bytes) {
      doubt = "Each worker took it once, so it may be a warm-up; one worker alone would tell.";
    }
    const std::string_view remedy =
        by_left_thread ? "Stop and join the thread in the test's teardown."
                       : "Find what still refers to it: a cache, a global, a mock that records its calls.";
    return {.kind = FindingKind::memory,
            .severity = doubt.empty() ? Severity::leak : Severity::suspect,
            .tests = names_by_weight(weights, facts_.report.tests),
            .bytes = bytes,
            .what = by_left_thread ? "memory taken by a thread that outlived its test"
                                   : "memory never given back",
            .subject = "memory of " + subject,
            .advice = std::string(doubt.empty() ? remedy : doubt),
            .one_of = group.front()->blame.tests.size() > 1,
            .origins = origins_of(group)};
  }

  void judge_slope(const KeptGroup& group) {
    const Bytes bytes = sum_of(group);
    if (bytes < thresholds_.memory_bytes) return;
    const auto tests = std::ssize(facts_.report.tests);
    const Bytes expected = tests * kRunnerBytesPerTest + (facts_.hosts - 1) * kWarmUpOfAWorker;
    const Bytes spare_bytes = bytes - expected - thresholds_.memory_bytes;

    Finding finding{
        .kind = FindingKind::slope,
        .severity = Severity::leak,
        .bytes = bytes,
        .what = fmt::format("growth across the suite, about {} a test", format_size(bytes / tests)),
        .subject = "growth across the suite",
        .advice = "Look at what every test shares: an autouse fixture, a hook, a log handler.",
        .origins = origins_of(group)};
    if (spare_bytes < 0) {
      finding.severity = Severity::note;
      finding.advice = "The runner's own records and its workers' warm-up can account for this much.";
    } else if (const std::string_view doubt = doubt_about(group, spare_bytes); !doubt.empty()) {
      finding.severity = Severity::suspect;
      finding.advice = doubt;
    }
    findings_.push_back(std::move(finding));
  }

  void judge_phase(Phase phase, std::string_view when) {
    Bytes most = 0;
    for (const KeptMemory& kept : facts_.kept)
      most = std::max(most, kept.blame.phase == phase ? kept.bytes : 0);
    if (most < thresholds_.memory_bytes) return;
    const std::string what = fmt::format("memory taken {}", when);
    findings_.push_back({.kind = FindingKind::memory,
                         .bytes = most,
                         .what = what,
                         .subject = what,
                         .advice = "No test took it."});
  }

  const Facts& facts_;
  const Thresholds& thresholds_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> judge_memory(const Facts& facts, const Thresholds& thresholds) {
  return MemoryJudge(facts, thresholds).judge();
}

}  // namespace leakwatch
