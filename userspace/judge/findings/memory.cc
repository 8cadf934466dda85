#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "judge/findings/allocators.h"
#include "judge/findings/kept_memory.h"
#include "judge/findings/patterns.h"
#include "judge/findings/rules.h"

namespace leakwatch {
namespace {

constexpr Bytes kHugePage = 2 * kMiB;
constexpr Bytes kSmallWarmUp = 4 * kMiB;

// The rules for the live heap.
constexpr Bytes kSmallStep = 128 * kKiB;
constexpr Bytes kOneOffWorthANote = 4 * kMiB;

// How tests may be related, and which of a related group's members share one cause.
struct Relation {
  std::function<std::string(std::string_view)> key;
  std::function<bool(Bytes step, Bytes typical)> belongs;
  bool runs_the_same_code = false;
};

// "tests/test_db.py::TestPool", or the suite around a test of another runner.
std::string test_class(std::string_view name) {
  name = name.substr(0, name.find('['));
  for (const std::string_view separator : {"::", " > "}) {
    if (const auto last = name.rfind(separator); last != std::string_view::npos)
      return std::string(name.substr(0, last));
  }
  return test_module(name);
}

// An allocator has some room in hand, so a step can show as slightly less than was taken.
bool is_step_of(const KeptMemory& kept, Bytes least) { return kept.bytes >= least * 15 / 16; }

class MemoryJudge {
 public:
  MemoryJudge(const Facts& facts, const Thresholds& thresholds) : facts_(facts), thresholds_(thresholds) {}

  std::vector<Finding> judge() {
    for (const KeptMemory& kept : facts_.kept) {
      if (kept.blame.phase == Phase::test || kept.blame.phase == Phase::between_tests)
        unblamed_.push_back(&kept);
    }
    find_large_leaks();
    find_small_leaks();
    const std::optional<Finding> slope = judge_slope(unblamed_, facts_, thresholds_);
    if (slope) findings_.push_back(*slope);
    if (!slope || slope->severity < Severity::leak) note_one_offs(slope ? *slope->bytes : 0);
    judge_phase(Phase::start_up, "during start-up and collection", 0);
    judge_phase(Phase::between_tests, "between tests", slope ? *slope->bytes : 0);
    judge_phase(Phase::shutdown, "during shutdown", 0);
    return std::move(findings_);
  }

 private:
  // Related tests that kept memory, with all the tests that are related to them.
  struct Suspects {
    std::string subject;
    KeptGroup kept;
    const std::vector<int>& members;
    const Relation& relation;
  };
  using Filter = std::function<bool(const KeptMemory&)>;
  using Rule = std::function<std::optional<Finding>(const Suspects&)>;

  void find_large_leaks() {
    const Relation same_function{
        test_family, [](Bytes step, Bytes typical) { return step >= std::min(typical / 8, kSmallWarmUp); },
        true};
    const Relation same_file{test_module, [](Bytes step, Bytes typical) { return step >= typical / 4; }};
    const Relation same_amount{
        [](std::string_view) { return "tests that each keep as much"; },
        [](Bytes step, Bytes typical) { return std::abs(step - typical) <= typical / 6; }};
    const Filter is_step = [&](const KeptMemory& kept) { return is_step_of(kept, thresholds_.step_bytes); };
    for (const Relation& relation : {same_function, same_file, same_amount})
      blame_related(is_step, relation, [&](const Suspects& suspects) { return judge_large(suspects); });
  }

  void find_small_leaks() {
    const Bytes least_step = least_heap_step(thresholds_, kSmallStep);
    const Filter is_step = [&](const KeptMemory& kept) {
      return kept.in_live_heap && is_step_of(kept, least_step) && !may_be_a_library(kept);
    };
    const Bytes harness_step = step_of_every_test(is_step);
    const Filter stands_out = [&](const KeptMemory& kept) {
      return is_step(kept) && kept.bytes > 2 * harness_step;
    };
    const auto is_alike = [](Bytes step, Bytes typical) {
      return step >= typical / 2 && step <= 2 * typical;
    };
    const Relation same_function{test_family, [](Bytes step, Bytes typical) { return step >= typical / 8; },
                                 true};
    for (const Relation& relation :
         {same_function, Relation{test_class, is_alike}, Relation{test_module, is_alike}})
      blame_related(stands_out, relation, [&](const Suspects& suspects) { return judge_small(suspects); });
  }

  // What nearly every test keeps is the harness's doing, or else 0. Few files may all have one fault, though.
  Bytes step_of_every_test(const Filter& is_step) const {
    const KeptGroup steps = unblamed_steps(is_step);
    if (steps.empty() || 10 * steps.size() < 9 * facts_.report.tests.size()) return 0;
    std::set<std::string> modules;
    for (const Test& test : facts_.report.tests) modules.insert(test_module(test.name));
    std::vector<Bytes> sizes;
    for (const KeptMemory* kept : steps) sizes.push_back(kept->bytes);
    std::ranges::sort(sizes);
    const Bytes median = sizes[sizes.size() / 2];
    return modules.size() >= 3 || median < thresholds_.step_bytes * 15 / 16 ? median : 0;
  }

  KeptGroup unblamed_steps(const Filter& is_step) const {
    KeptGroup steps;
    for (const KeptMemory* kept : unblamed_) {
      if (kept->blame.phase == Phase::test && is_step(*kept)) steps.push_back(kept);
    }
    return steps;
  }

  void blame_related(const Filter& is_step, const Relation& relation, const Rule& rule) {
    const KeptGroup steps = unblamed_steps(is_step);
    if (sum_of(steps) < least_heap_bytes(thresholds_, kOneOffWorthANote)) return;
    const std::vector<Test>& tests = facts_.report.tests;
    std::map<std::string, std::vector<int>> members;
    for (int test = 0; test < std::ssize(tests); ++test)
      members[relation.key(tests[test].name)].push_back(test);
    std::map<std::pair<std::string, bool>, KeptGroup> groups;
    for (const KeptMemory* kept : steps)
      groups[{relation.key(tests[kept->blame.tests.front()].name), kept->blame.tests.size() > 1}].push_back(
          kept);

    std::set<const KeptMemory*> blamed;
    for (auto& [key, group] : groups) {
      const Bytes typical = typical_step(group);
      std::erase_if(group, [&](const KeptMemory* kept) { return !relation.belongs(kept->bytes, typical); });
      std::optional<Finding> finding =
          key.first.empty() ? std::nullopt : rule({key.first, group, members[key.first], relation});
      if (!finding) continue;
      findings_.push_back(std::move(*finding));
      blamed.insert(group.begin(), group.end());
    }
    std::erase_if(unblamed_, [&](const KeptMemory* kept) { return blamed.contains(kept); });
  }

  std::optional<Finding> judge_large(const Suspects& suspects) const {
    const KeptGroup& group = suspects.kept;
    const Bytes bytes = sum_of(group);
    const bool in_live_heap = 2 * sum_of(group, &KeptMemory::in_live_heap) > bytes;
    // Small growth in every test comes a huge page at a time, and lands on whichever test is running.
    const bool is_huge_pages = !in_live_heap && std::abs(typical_step(group) - kHugePage) <= kHugePage / 8 &&
                               2 * group.size() <= suspects.members.size();
    if (is_huge_pages || bytes < thresholds_.memory_bytes) return std::nullopt;

    Finding finding = memory_finding(suspects.subject, group, facts_);
    std::set<int> hosts;
    for (const KeptMemory* kept : group) hosts.insert(kept->blame.host);
    const GrowthShape shape = shape_of(group, suspects.members, facts_.report.tests);
    const bool steps_are_small = typical_step(group) < thresholds_.memory_bytes;
    finding.evidence = doubt_about(group, bytes - thresholds_.memory_bytes);
    if (finding.evidence.empty() && hosts.size() == group.size() && steps_are_small) {
      finding.evidence = "Each worker took it once, so it may be a warm-up; one worker alone would tell.";
    } else if (finding.evidence.empty() && in_live_heap && steps_are_small &&
               suspects.relation.runs_the_same_code && shape.levels_off() && shape.is_unbroken()) {
      finding.evidence = levelled_off(shape);
    }
    finding.severity = finding.evidence.empty() ? Severity::leak : Severity::suspect;
    if (is_in_a_bounded_cache(group)) {
      finding.severity = Severity::suspect;
      finding.evidence = kBoundedCache;
    }
    allow_for_allocator(finding, group, thresholds_);
    return finding;
  }

  // Too little to judge by its size, so its shape decides: a leak grows for as long as its code runs.
  std::optional<Finding> judge_small(const Suspects& suspects) const {
    const KeptGroup& group = suspects.kept;
    const Bytes bytes = sum_of(group);
    const Bytes least = least_heap_bytes(thresholds_, kSmallLeak);
    const GrowthShape shape = shape_of(group, suspects.members, facts_.report.tests);
    if (bytes < least * 15 / 16 || shape.keeping < thresholds_.tests) return std::nullopt;
    if (!suspects.relation.runs_the_same_code && !shape.is_unbroken()) return std::nullopt;

    Finding finding = memory_finding(suspects.subject, group, facts_);
    const std::string_view doubt = doubt_about(group, bytes / 2);
    const Bytes step = typical_step(group);
    if (is_in_a_bounded_cache(group)) {
      finding.evidence = kBoundedCache;
    } else if (shape.levels_off()) {
      finding.evidence = levelled_off(shape);
    } else {
      const bool is_sure = shape.keeping >= kStepsOfASmallLeak && shape.is_unbroken() && doubt.empty() &&
                           step >= thresholds_.step_bytes * 15 / 16;
      finding.severity = is_sure ? Severity::leak : Severity::suspect;
      finding.evidence = doubt.empty() ? fmt::format("{} {} in each of {} tests, and did not level off.",
                                                     kLiveHeapGrew, format_size(step), group.size())
                                       : std::string(doubt);
    }
    return finding;
  }

  // `slope_bytes` is growth across the suite that has been reported, and that a one-off must stand out from.
  void note_one_offs(Bytes slope_bytes) {
    const Bytes least = least_heap_bytes(thresholds_, kOneOffWorthANote);
    const Bytes least_step = std::max(thresholds_.step_bytes, slope_bytes / 8);
    const Filter is_step = [&](const KeptMemory& kept) {
      return kept.in_live_heap && is_step_of(kept, least_step) && !may_be_a_library(kept) &&
             !kept.may_be_garbage;
    };
    const Relation same_function{test_family, [](Bytes, Bytes) { return true; }};
    blame_related(is_step, same_function, [&](const Suspects& suspects) -> std::optional<Finding> {
      if (sum_of(suspects.kept) < least * 15 / 16 || is_in_a_bounded_cache(suspects.kept))
        return std::nullopt;
      Finding finding = memory_finding(suspects.subject, suspects.kept, facts_);
      finding.evidence = kMayBeBuiltOnce;
      return finding;
    });
  }

  void judge_phase(Phase phase, std::string_view when, Bytes explained_bytes) {
    std::map<int, Bytes> by_host;
    Bytes most = 0;
    for (const KeptMemory& kept : facts_.kept)
      most = std::max(most, kept.blame.phase == phase ? by_host[kept.blame.host] += kept.bytes : 0);
    if (most - explained_bytes < thresholds_.memory_bytes) return;
    const std::string what = fmt::format("memory taken {}", when);
    findings_.push_back({.kind = FindingKind::memory,
                         .bytes = most,
                         .what = what,
                         .subject = what,
                         .evidence = "No test took it."});
  }

  static std::string levelled_off(const GrowthShape& shape) {
    return fmt::format("It levelled off, as a cache does: {} later tests of the same kind kept nothing.",
                       shape.after);
  }
  static constexpr std::string_view kBoundedCache = "What holds it has a limit on its size.";

  const Facts& facts_;
  const Thresholds& thresholds_;
  KeptGroup unblamed_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> judge_memory(const Facts& facts, const Thresholds& thresholds) {
  return MemoryJudge(facts, thresholds).judge();
}

}  // namespace leakwatch
