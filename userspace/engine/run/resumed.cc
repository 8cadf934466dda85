#include "engine/run/resumed.h"

#include <algorithm>

#include "correlate/earlier.h"
#include "judge/budgets.h"

namespace leakwatch {
namespace {

constexpr const char* kAgentDownLoss = "agent_down";

// A test that was running across the gap may have been seen to begin again.
void drop_tests_seen_again(std::vector<Test>& earlier, const std::vector<Test>& later) {
  std::set<std::pair<int, std::string_view>> first_of_process;
  std::set<int> pids;
  for (const Test& test : later) {
    if (pids.insert(test.pid).second) first_of_process.emplace(test.pid, test.name);
  }
  std::vector<std::optional<int>> places;
  std::vector<Test> kept;
  for (Test& test : earlier) {
    const bool has_parent = test.parent && *test.parent >= 0 && *test.parent < std::ssize(places);
    test.parent = has_parent ? places[*test.parent] : std::nullopt;
    const bool seen_again = !test.finished && first_of_process.contains({test.pid, test.name});
    places.push_back(seen_again ? test.parent : std::optional<int>(kept.size()));
    if (!seen_again) kept.push_back(std::move(test));
  }
  earlier = std::move(kept);
}

}  // namespace

void continue_after_gap(NewRun& run, const Clock& clock) {
  Run& about = run.description;
  const double age_seconds = std::max(clock.unix_now() - about.started_at, about.seconds);
  run.started = std::max(clock.now() - from_seconds(age_seconds), Nanos());
  std::erase(about.gaps, kAgentStoppedGap);
  about.gaps.push_back(fmt::format("the agent was down from {} to {} into the run",
                                   format_duration(about.seconds), format_duration(age_seconds)));
  ++about.losses[kAgentDownLoss];
  about.live = false;
  about.partial = true;
  about.runners.clear();
  about.unchecked.clear();
}

Report closed_unseen(Report saved, bool host_went_down) {
  Run& run = saved.run;
  run.live = false;
  run.partial = true;
  std::erase(run.gaps, kAgentStoppedGap);
  run.gaps.push_back(fmt::format("the {} went down {} into the run, and its end was not seen",
                                 host_went_down ? "host" : "agent", format_duration(run.seconds)));
  ++run.losses[kAgentDownLoss];
  ++run.events_lost;
  doubt_leaks(saved);
  if (run.verdict == Verdict::clean) run.verdict = Verdict::suspect;
  return saved;
}

void add_earlier_part(RunEvidence& evidence, Report earlier) {
  // Budgets are judged again, over the tests of both parts.
  earlier.run.live = false;
  const std::vector<Finding> of_budgets = judge_budgets(earlier, evidence.settings.budgets);
  drop_tests_seen_again(earlier.tests, evidence.facts.report.tests);
  prepend_earlier(evidence.facts, earlier);
  doubt_leaks(earlier);
  for (Finding& finding : earlier.findings) {
    if (std::ranges::count(of_budgets, finding.subject, &Finding::subject) > 0) continue;
    if (finding.allowed_because) evidence.used_allowances.insert(*finding.allowed_because);
    evidence.live_findings.push_back(std::move(finding));
  }
}

void doubt_leaks(Report& report) {
  for (Finding& finding : report.findings) {
    if (finding.severity == Severity::leak) finding.severity = Severity::suspect;
  }
  if (report.run.verdict == Verdict::leaks) report.run.verdict = Verdict::suspect;
}

}  // namespace leakwatch
