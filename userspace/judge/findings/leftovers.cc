#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "judge/findings/patterns.h"
#include "judge/findings/rules.h"
#include "model/text.h"

namespace leakwatch {
namespace {

using LeftoverGroup = std::vector<const Leftover*>;
using PatternOf = std::function<std::string(const Leftover&)>;

Bytes total_bytes(const LeftoverGroup& group) {
  Bytes bytes = 0;
  for (const Leftover* leftover : group) bytes += leftover->bytes;
  return bytes;
}

Severity severity_by_recurrence(const LeftoverGroup& group, const Facts& facts,
                                const Thresholds& thresholds) {
  std::map<int, std::set<std::vector<int>>> blamed_by_host;
  std::map<int, int> count_by_host;
  for (const Leftover* leftover : group) {
    blamed_by_host[leftover->blame.host].insert(leftover->blame.tests);
    if (++count_by_host[leftover->blame.host] >= thresholds.count) return Severity::leak;
  }
  std::ptrdiff_t tests = 0;
  for (const auto& [host, blamed] : blamed_by_host) tests += std::ssize(blamed);
  if (tests < thresholds.tests && std::ssize(group) < thresholds.count) return Severity::note;

  // Each worker opens its own log file, in whichever test comes first. A process outlives its worker.
  const bool once_in_each_process = tests > 1 && tests == std::ssize(blamed_by_host);
  const FindingKind kind = group.front()->kind;
  if (!once_in_each_process || kind == FindingKind::processes || kind == FindingKind::tmpfs)
    return Severity::leak;
  return tests == facts.hosts ? Severity::note : Severity::suspect;
}

// All pipes look alike. Those that unrelated tests left, each beside a process or a thread, are likely
// the lines to different helpers and have no common cause.
bool may_belong_to_helpers(const LeftoverGroup& group, const Facts& facts, const Thresholds& thresholds) {
  const Leftover& first = *group.front();
  if (first.kind != FindingKind::handles || !first.target.empty() || std::ssize(group) >= thresholds.count)
    return false;
  std::set<std::string> families;
  for (const Leftover* leftover : group) {
    const Test& test = facts.report.tests[leftover->blame.tests.front()];
    if (test.processes_left == 0 && test.threads_left == 0) return false;
    families.insert(test_family(test.name));
  }
  return std::ssize(families) >= thresholds.tests;
}

Severity severity_of(const LeftoverGroup& group, const Facts& facts, const Thresholds& thresholds) {
  const Leftover& first = *group.front();
  if (first.fate == Fate::collected) return Severity::note;
  Severity severity = severity_by_recurrence(group, facts, thresholds);
  if (first.kind == FindingKind::tmpfs) {
    const Bytes bytes = total_bytes(group);
    if (bytes < thresholds.step_bytes * std::min<Bytes>(std::ssize(group), thresholds.count))
      severity = Severity::note;
    if (bytes >= thresholds.memory_bytes) severity = Severity::leak;
  }
  const bool in_doubt =
      first.fate == Fate::released_before_exit || may_belong_to_helpers(group, facts, thresholds);
  return in_doubt ? std::min(severity, Severity::suspect) : severity;
}

std::string advice_for(const Leftover& leftover) {
  if (leftover.fate == Fate::collected) return "Only the garbage collector closed it; close it explicitly.";
  if (leftover.fate == Fate::released_before_exit) {
    return "It was released after the last test, perhaps by a fixture; a passing run would tell.";
  }
  if (leftover.type == "zombie") return "Wait for the child once it has ended.";
  switch (leftover.kind) {
    case FindingKind::threads:
      return "Stop and join the thread in the test's teardown, or shut its pool down.";
    case FindingKind::processes: return "End the process and wait for it in the test's teardown.";
    case FindingKind::tmpfs: return "Remove it in the test's teardown: it takes memory until then.";
    default: return "Close it in the test's teardown, so that a failing test closes it too.";
  }
}

Finding finding_for(const std::string& pattern, const LeftoverGroup& group, Severity severity,
                    const Facts& facts) {
  const Leftover& first = *group.front();
  std::vector<OriginShare> origins;
  std::map<int, std::int64_t> counts;
  for (const Leftover* leftover : group) {
    if (leftover->origin) origins.push_back({.origin = leftover->origin, .count = 1});
    for (const int test : leftover->blame.tests) ++counts[test];
  }
  const bool all_alike = !first.target.empty() && std::ranges::all_of(group, [&](const Leftover* leftover) {
    return leftover->target == first.target;
  });
  const Bytes bytes = total_bytes(group);
  return {.kind = first.kind,
          .severity = severity,
          .tests = names_by_weight(counts, facts.report.tests),
          .count = std::ssize(group),
          .bytes = bytes > 0 ? std::optional(bytes) : std::nullopt,
          .what = all_alike ? fmt::format("{} {}", first.type, first.target) : pattern,
          .subject = pattern,
          .advice = advice_for(first),
          .one_of = first.blame.tests.size() > 1,
          .origins = std::move(origins)};
}

// Makes a finding of each group that is at least `least` severe, and returns the rest.
LeftoverGroup take_groups(const LeftoverGroup& leftovers, const PatternOf& pattern_for, Severity least,
                          const Facts& facts, const Thresholds& thresholds, std::vector<Finding>& findings) {
  std::map<std::tuple<std::string, FindingKind, Fate, bool>, LeftoverGroup> groups;
  for (const Leftover* leftover : leftovers) {
    groups[{pattern_for(*leftover), leftover->kind, leftover->fate, leftover->blame.tests.size() > 1}]
        .push_back(leftover);
  }
  LeftoverGroup rest;
  for (const auto& [key, group] : groups) {
    const std::string& pattern = std::get<0>(key);
    const Severity severity = severity_of(group, facts, thresholds);
    if (pattern.empty() || severity < least) {
      rest.insert(rest.end(), group.begin(), group.end());
    } else if (group.front()->kind != FindingKind::tmpfs || total_bytes(group) >= thresholds.step_bytes) {
      findings.push_back(finding_for(pattern, group, severity, facts));
      if (group.front()->fate == Fate::held && may_belong_to_helpers(group, facts, thresholds))
        findings.back().advice = "Each of these tests left a process or a thread too, which may be using it.";
    }
  }
  return rest;
}

}  // namespace

// A cause shows as one pattern, as one kind of file in one folder, or as one test function that
// leaves something different each time. What recurs in none of these ways is a one-off.
std::vector<Finding> judge_leftovers(const Facts& facts, const Thresholds& thresholds) {
  const PatternOf exact = [](const Leftover& leftover) { return pattern_of(leftover.type, leftover.target); };
  const PatternOf by_folder = [](const Leftover& leftover) {
    return folder_pattern_of(leftover.type, leftover.target);
  };
  const PatternOf by_family = [&](const Leftover& leftover) {
    return fmt::format("{} of {}", leftover.type,
                       test_family(facts.report.tests[leftover.blame.tests.front()].name));
  };

  LeftoverGroup rest;
  for (const Leftover& leftover : facts.leftovers) rest.push_back(&leftover);
  std::vector<Finding> findings;
  for (const PatternOf& pattern_for : {exact, by_folder, by_family}) {
    rest = take_groups(rest, pattern_for, Severity::suspect, facts, thresholds, findings);
  }
  take_groups(rest, exact, Severity::note, facts, thresholds, findings);
  return findings;
}

}  // namespace leakwatch
