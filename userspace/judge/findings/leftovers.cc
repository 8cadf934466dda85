#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "judge/findings/patterns.h"
#include "judge/findings/rules.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxThreadsOfPool = 64;
constexpr std::size_t kMaxHoldersOfFinding = 8;

using LeftoverGroup = std::vector<const Leftover*>;
using PatternOf = std::function<std::string(const Leftover&)>;

Bytes total_bytes(const LeftoverGroup& group) {
  Bytes bytes = 0;
  for (const Leftover* leftover : group) bytes += leftover->bytes;
  return bytes;
}

// A runner has handles of its own, so more is needed here than where a test is to blame.
Severity severity_outside_tests(const LeftoverGroup& group, const Thresholds& thresholds) {
  std::map<int, int> count_by_host;
  int most = 0;
  for (const Leftover* leftover : group) most = std::max(most, ++count_by_host[leftover->blame.host]);
  const bool between_tests = group.front()->blame.phase == Phase::between_tests;
  if (most >= thresholds.count) return between_tests ? Severity::leak : Severity::suspect;
  return between_tests && most >= thresholds.tests && !group.front()->target.empty() ? Severity::suspect
                                                                                     : Severity::note;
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
  if (first.kind != FindingKind::handles || !first.target.empty() || first.blame.tests.empty() ||
      std::ssize(group) >= thresholds.count)
    return false;
  std::set<std::string> families;
  for (const Leftover* leftover : group) {
    const Test& test = facts.report.tests[leftover->blame.tests.front()];
    if (test.processes_left == 0 && test.threads_left == 0) return false;
    families.insert(test_family(test.name));
  }
  return std::ssize(families) >= thresholds.tests;
}

// One that grows without end is a leak all the same.
bool is_shared_pool(const LeftoverGroup& group) {
  return group.size() <= kMaxThreadsOfPool && std::ranges::all_of(group, &Leftover::in_shared_pool);
}

Severity severity_of(const LeftoverGroup& group, const Facts& facts, const Thresholds& thresholds) {
  const Leftover& first = *group.front();
  if (is_by_finaliser(first.fate) || first.fate == Fate::ended_late) return Severity::note;
  if (is_shared_pool(group)) return Severity::note;
  if (first.runner_was_killed) return Severity::leak;
  if (first.blame.tests.empty() && first.kind != FindingKind::tmpfs)
    return severity_outside_tests(group, thresholds);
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

bool any_outlived_run(const LeftoverGroup& group) {
  return std::ranges::any_of(group, &Leftover::outlived_run);
}

std::string evidence_for(const LeftoverGroup& group, const Facts& facts, const Thresholds& thresholds) {
  const Leftover& first = *group.front();
  if (first.fate == Fate::released_before_exit)
    return "It was released after the last test, perhaps by a fixture; a passing run would tell.";
  if (first.fate == Fate::ended_late) return "It ran on beside later tests, and then ended by itself.";
  if (first.fate != Fate::held) return {};
  if (is_shared_pool(group)) return std::string(kIdlePool);
  if (first.runner_was_killed) return "Its runner was killed, and it was still running when the run ended.";
  if (any_outlived_run(group)) return "It was still running when the run ended.";
  if (may_belong_to_helpers(group, facts, thresholds))
    return "Each of these tests left a process or a thread too, which may be using it.";
  return {};
}

std::string advice_after(const Leftover& leftover) {
  if (is_by_finaliser(leftover.fate)) return "Only the garbage collector closed it; close it explicitly.";
  if (leftover.runner_was_killed)
    return "Signal the runner's whole process group, so that its workers end with it.";
  return {};  // the rest depends on the stack, which has no names yet
}

std::string_view when_taken(const Leftover& leftover) {
  if (!leftover.blame.tests.empty()) return {};
  if (leftover.kind != FindingKind::handles) return ", started outside the tests";
  return leftover.blame.phase == Phase::between_tests ? ", opened between tests"
                                                      : ", opened by a runner process that ran no test";
}

// One for each origin, in the order of their first leftovers.
std::vector<Cause> unnamed_causes(const std::string& pattern, const LeftoverGroup& group,
                                  const Report& report) {
  std::vector<Cause> causes;
  std::vector<std::map<int, std::int64_t>> counts;
  std::map<const Origin*, std::size_t> places;
  for (const Leftover* leftover : group) {
    const auto [place, is_new] = places.try_emplace(leftover->origin.get(), causes.size());
    if (is_new) {
      causes.push_back({.pattern = pattern, .unnamed = leftover->origin});
      counts.emplace_back();
    }
    ++causes[place->second].count;
    causes[place->second].bytes += leftover->bytes;
    for (const int test : leftover->blame.tests) ++counts[place->second][test];
  }
  for (std::size_t i = 0; i < causes.size(); ++i) causes[i].tests = names_by_weight(counts[i], report.tests);
  return causes;
}

Finding finding_for(const std::string& pattern, const LeftoverGroup& group, Severity severity,
                    const Facts& facts, const Thresholds& thresholds) {
  const Leftover& first = *group.front();
  const bool all_alike = !first.target.empty() && std::ranges::all_of(group, [&](const Leftover* leftover) {
    return leftover->target == first.target;
  });
  const Bytes bytes = total_bytes(group);
  const std::string thing = all_alike ? fmt::format("{} {}", first.type, first.target) : pattern;
  Finding finding{.kind = first.kind,
                  .severity = any_outlived_run(group) ? std::max(severity, Severity::suspect) : severity,
                  .count = std::ssize(group),
                  .bytes = bytes > 0 ? std::optional(bytes) : std::nullopt,
                  .what = fmt::format("{}{}", thing, when_taken(first)),
                  .subject = fmt::format("{}{}", pattern, when_taken(first)),
                  .advice = advice_after(first),
                  .one_of = first.blame.tests.size() > 1,
                  .evidence = evidence_for(group, facts, thresholds),
                  .causes = unnamed_causes(pattern, group, facts.report),
                  .fate = first.fate};
  std::map<int, std::int64_t> counts;
  for (const Leftover* leftover : group) {
    for (const int test : leftover->blame.tests) ++counts[test];
    add_holders(finding, leftover->held_by);
  }
  finding.tests = names_by_weight(counts, facts.report.tests);
  for (const auto& [test, count] : counts) note_package(finding, facts.report.tests[test]);
  for (const Cause& cause : finding.causes) {
    if (cause.unnamed) finding.origins.push_back({.origin = cause.unnamed, .count = cause.count});
  }
  return finding;
}

// Runners make pipes, event loops and devices for themselves as they go. Files and sockets are the suite's.
bool is_worth_a_note(const LeftoverGroup& group, const Thresholds& thresholds) {
  const Leftover& first = *group.front();
  if (first.kind == FindingKind::tmpfs) return total_bytes(group) >= thresholds.step_bytes;
  if (first.kind != FindingKind::handles || !first.blame.tests.empty()) return true;
  // What a process had before it was followed, it may have inherited.
  return !first.target.empty() && first.type != "device" &&
         (first.origin || first.blame.phase != Phase::start_up);
}

// Makes a finding of each group that is at least `least` severe, and returns the rest.
LeftoverGroup take_groups(const LeftoverGroup& leftovers, const PatternOf& pattern_for, Severity least,
                          const Facts& facts, const Thresholds& thresholds, std::vector<Finding>& findings) {
  std::map<std::tuple<std::string, FindingKind, Fate, Phase, bool, bool>, LeftoverGroup> groups;
  for (const Leftover* leftover : leftovers) {
    const Attribution& blame = leftover->blame;
    groups[{pattern_for(*leftover), leftover->kind, leftover->fate, blame.phase, blame.tests.size() > 1,
            leftover->runner_was_killed}]
        .push_back(leftover);
  }
  LeftoverGroup rest;
  for (const auto& [key, group] : groups) {
    const std::string& pattern = std::get<0>(key);
    const Severity severity = severity_of(group, facts, thresholds);
    if (pattern.empty() || severity < least) {
      rest.insert(rest.end(), group.begin(), group.end());
    } else if (severity > Severity::note || is_worth_a_note(group, thresholds)) {
      findings.push_back(finding_for(pattern, group, severity, facts, thresholds));
    }
  }
  return rest;
}

}  // namespace

void add_holders(Finding& finding, const std::vector<std::string>& chains) {
  for (const std::string& chain : chains) {
    if (finding.held_by.size() < kMaxHoldersOfFinding && std::ranges::count(finding.held_by, chain) == 0)
      finding.held_by.push_back(chain);
  }
}

// A cause shows as one pattern, as one kind of file in one folder, or as one test function that
// leaves something different each time. What recurs in none of these ways is a one-off.
std::vector<Finding> judge_leftovers(const Facts& facts, const Thresholds& thresholds) {
  const PatternOf exact = [](const Leftover& leftover) {
    return leftover.kind == FindingKind::tasks ? task_pattern_of(leftover.type, leftover.target)
                                               : pattern_of(leftover.type, leftover.target);
  };
  const PatternOf by_folder = [](const Leftover& leftover) {
    return leftover.kind == FindingKind::tasks ? "" : folder_pattern_of(leftover.type, leftover.target);
  };
  const PatternOf by_family = [&](const Leftover& leftover) {
    const std::vector<int>& tests = leftover.blame.tests;
    return tests.empty()
               ? ""
               : fmt::format("{} of {}", leftover.type, test_family(facts.report.tests[tests.front()].name));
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
