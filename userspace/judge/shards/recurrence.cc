#include "judge/shards/recurrence.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "judge/findings/containers.h"
#include "judge/findings/kept_memory.h"
#include "judge/findings/patterns.h"
#include "judge/findings/rules.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// What a test function opens in its own body, it opens every time. A helper may do so only once.
bool is_made_in_its_tests(const Cause& cause) {
  const std::string& qualified = cause.origin.function;
  const std::string_view function = std::string_view(qualified).substr(qualified.find_last_of(".:") + 1);
  return !function.empty() && !cause.tests.empty() &&
         std::ranges::all_of(cause.tests, [&](std::string_view test) {
           test = test.substr(0, test.find_first_of("[("));
           return test.substr(test.find_last_of(".:#") + 1) == function;
         });
}

}  // namespace

bool is_leftover_of_tests(const Finding& finding) {
  return (is_counted(finding.kind) || finding.kind == FindingKind::tmpfs) && !finding.tests.empty();
}

bool may_be_too_rare(const Finding& finding) {
  if (finding.severity >= Severity::leak || finding.allowed_because || finding.confirmed == false ||
      finding.tests.empty())
    return false;
  if (finding.kind == FindingKind::memory)
    return finding.evidence == kMayBeBuiltOnce || finding.evidence.starts_with(kLiveHeapGrew);
  return (finding.fate == Fate::held || finding.fate == Fate::released_before_exit) &&
         finding.evidence != kIdlePool && finding.evidence != kKeptForReuse;
}

RecurrenceJudge::RecurrenceJudge(const Report& whole)
    : tests_(whole.tests), thresholds_(whole.run.thresholds), places_(places_of_tests(whole)) {
  for (std::size_t i = 0; i < tests_.size(); ++i) {
    by_name_[tests_[i].name].push_back(i);
    if (tests_[i].outcome != "skipped") by_family_[test_family(tests_[i].name)].push_back(i);
    process_count_ = std::max<std::int64_t>(process_count_, places_[i].process + 1);
  }
}

RecurrenceJudge::TestIndexes RecurrenceJudge::tests_of(const Finding& finding) const {
  TestIndexes found;
  for (const std::string& name : finding.tests) {
    const auto named = by_name_.find(name);
    if (named == by_name_.end()) continue;
    const auto packages = finding.packages.find(name);
    std::ranges::copy_if(named->second, std::back_inserter(found), [&](std::size_t test) {
      return packages == finding.packages.end() || packages->second.contains(tests_[test].package);
    });
  }
  return found;
}

std::int64_t RecurrenceJudge::count_places(const TestIndexes& tests, int TestPlace::*part) const {
  std::set<int> distinct;
  for (const std::size_t test : tests) distinct.insert(places_[test].*part);
  return std::ssize(distinct);
}

bool RecurrenceJudge::may_be_lines_to_helpers(const Finding& finding, const TestIndexes& tests) const {
  if (finding.kind != FindingKind::handles || type_in_pattern(finding.subject) != finding.subject ||
      finding.count >= thresholds_.count)
    return false;
  std::set<std::string> families;
  for (const std::size_t test : tests) {
    if (tests_[test].processes_left == 0 && tests_[test].threads_left == 0) return false;
    families.insert(test_family(tests_[test].name));
  }
  return std::ssize(families) >= thresholds_.tests;
}

Severity RecurrenceJudge::severity_of_leftovers(const Finding& finding, const TestIndexes& tests) const {
  const std::int64_t count = finding.count.value_or(0);
  const Bytes bytes = finding.bytes.value_or(0);
  const bool is_tmpfs = finding.kind == FindingKind::tmpfs;
  if (is_tmpfs && bytes >= thresholds_.memory_bytes) return Severity::leak;
  if (is_tmpfs && bytes / std::max<std::int64_t>(1, std::min<std::int64_t>(count, thresholds_.count)) <
                      thresholds_.step_bytes)
    return Severity::note;
  const std::int64_t culprits = std::min<std::int64_t>(std::ssize(full_test_names(finding)), count);
  if (culprits < thresholds_.tests && count < thresholds_.count) return Severity::note;
  if (is_tmpfs || finding.kind == FindingKind::processes) return Severity::leak;

  // Each shard opens its own log file, in whichever test comes first.
  const std::int64_t processes = count_places(tests, &TestPlace::process);
  const bool is_made_each_time =
      !finding.causes.empty() && std::ranges::all_of(finding.causes, is_made_in_its_tests);
  if (culprits > processes || is_made_each_time)
    return may_be_lines_to_helpers(finding, tests) ? Severity::suspect : Severity::leak;
  const auto family = by_family_.find(test_family(finding.tests.front()));
  const bool is_every_case =
      culprits > 1 && family != by_family_.end() && family->second.size() == tests.size() &&
      std::ranges::all_of(tests,
                          [&](std::size_t test) { return std::ranges::binary_search(family->second, test); });
  return processes < process_count_ || is_every_case ? Severity::suspect : Severity::note;
}

void RecurrenceJudge::raise_severity(Finding& finding) const {
  if (!may_be_too_rare(finding)) return;
  const TestIndexes tests = tests_of(finding);
  Severity severity = Severity::note;
  if (is_leftover_of_tests(finding)) {
    severity = severity_of_leftovers(finding, tests);
  } else if (finding.kind == FindingKind::containers) {
    // Each shard may leave to a reaper the one that all its tests share.
    const std::int64_t culprits = std::min<std::int64_t>(std::ssize(tests), finding.count.value_or(0));
    if (culprits >= thresholds_.tests && culprits > count_places(tests, &TestPlace::process))
      severity = Severity::suspect;
  } else if (finding.kind == FindingKind::files) {
    // A folder's count includes what is in it.
    const std::int64_t things =
        finding.subject.starts_with("folder") ? std::ssize(tests) : finding.count.value_or(0);
    if (things >= thresholds_.count || finding.bytes >= thresholds_.memory_bytes)
      severity = Severity::suspect;
  }
  if (finding.fate == Fate::released_before_exit) severity = std::min(severity, Severity::suspect);
  if (severity <= finding.severity) return;
  finding.severity = severity;
  finding.evidence = fmt::format("It is too rare in any one shard, but {} in {} left it.{}{}",
                                 count_of(std::ssize(tests), "test"),
                                 count_of(count_places(tests, &TestPlace::shard), "shard"),
                                 finding.evidence.empty() ? "" : " ", finding.evidence);
}

// Empty unless nearly every case kept memory, in several shards, and not only the first of each process.
RecurrenceJudge::TestIndexes RecurrenceJudge::steady_keepers(const TestIndexes& family) const {
  TestIndexes keepers;
  std::ranges::copy_if(family, std::back_inserter(keepers), [&](std::size_t test) {
    return tests_[test].finished && tests_[test].kept_bytes >= thresholds_.step_bytes * 15 / 16;
  });
  const bool is_steady = std::ssize(keepers) >= thresholds_.tests &&
                         10 * keepers.size() >= 9 * family.size() &&
                         std::ssize(keepers) - count_places(keepers, &TestPlace::process) >= 2 &&
                         count_places(keepers, &TestPlace::shard) > 1;
  if (!is_steady) return {};
  std::ranges::stable_sort(keepers, std::greater(),
                           [&](std::size_t test) { return tests_[test].kept_bytes; });
  // A warm-up is far more than what follows it.
  return tests_[keepers.back()].kept_bytes >= tests_[keepers.front()].kept_bytes / 8 ? keepers
                                                                                     : TestIndexes();
}

void RecurrenceJudge::judge_kept_memory(std::vector<Finding>& findings) const {
  std::map<std::string, std::set<std::size_t>> findings_of_family;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (findings[i].kind != FindingKind::memory) continue;
    for (const std::string& test : findings[i].tests) findings_of_family[test_family(test)].insert(i);
  }
  const bool whole_suite_grows = std::ranges::count(findings, FindingKind::slope, &Finding::kind) > 0;

  for (const auto& [family, members] : by_family_) {
    const TestIndexes keepers = steady_keepers(members);
    if (keepers.empty()) continue;
    Bytes bytes = 0;
    for (const std::size_t test : keepers) bytes = std::min(kLargestFigure, bytes + tests_[test].kept_bytes);
    const std::set<std::size_t>& known = findings_of_family[family];
    // Only a shard's own finding tells that the memory is alive. Mere pages may be an allocator's.
    const bool is_alive = known.size() == 1 && may_be_too_rare(findings[*known.begin()]) &&
                          bytes >= least_heap_bytes(thresholds_, kSmallLeak) * 15 / 16;
    if (!is_alive && (!known.empty() || whole_suite_grows || bytes < thresholds_.memory_bytes)) continue;

    Finding& finding = is_alive ? findings[*known.begin()]
                                : findings.emplace_back(Finding{.what = "memory never given back",
                                                                .subject = "memory of " + family});
    std::set<std::string> listed(finding.tests.begin(), finding.tests.end());
    for (const std::size_t test : keepers) {
      if (listed.insert(tests_[test].name).second) finding.tests.push_back(tests_[test].name);
      note_package(finding, tests_[test]);
    }
    finding.bytes = std::max(finding.bytes.value_or(0), bytes);
    finding.severity =
        is_alive && std::ssize(keepers) >= kStepsOfASmallLeak ? Severity::leak : Severity::suspect;
    finding.evidence = fmt::format("It is too little in any one shard, but {} in {} kept about {} each.",
                                   count_of(std::ssize(keepers), "test"),
                                   count_of(count_places(keepers, &TestPlace::shard), "shard"),
                                   format_size(bytes / std::ssize(keepers)));
  }
}

}  // namespace leakwatch
