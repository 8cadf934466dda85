#include "judge/findings/judge.h"

#include <algorithm>
#include <set>

#include "judge/budgets.h"
#include "judge/findings/allowances.h"
#include "judge/findings/basic_mode.h"
#include "judge/findings/confirm.h"
#include "judge/findings/rules.h"
#include "judge/findings/test_leftovers.h"
#include "judge/findings/workers.h"

namespace leakwatch {
namespace {

constexpr int kMaxObjectsNamed = 4;

bool stopped_the_run(const Finding& finding) {
  return finding.severity == Severity::fatal && finding.kind != FindingKind::death;
}

std::optional<std::int64_t> add_known(std::optional<std::int64_t> a, std::optional<std::int64_t> b) {
  return a || b ? std::optional(a.value_or(0) + b.value_or(0)) : std::nullopt;
}

// "file /x/a.db" and "file /x/a.db-wal" read as "file /x/a.db, a.db-wal".
std::string_view without_shared_folder(std::string_view what, std::string_view first) {
  const auto slash = what.rfind('/');
  return slash != std::string_view::npos && first.starts_with(what.substr(0, slash + 1))
             ? what.substr(slash + 1)
             : what;
}

// Patterns that the very same tests left have one cause, as a database and its journal do.
std::vector<Finding> merge_common_causes(std::vector<Finding> findings) {
  using MergeKey = std::tuple<FindingKind, Severity, Fate, std::string, std::set<std::string>>;
  std::map<MergeKey, std::pair<std::size_t, int>> merged_at;  // its place, and how many it holds
  std::vector<Finding> merged;
  for (Finding& finding : findings) {
    const bool mergeable = finding.count && !finding.tests.empty() && finding.victims.empty() &&
                           (is_counted(finding.kind) || finding.kind == FindingKind::tmpfs) &&
                           !finding.allowed_because;
    const std::vector<std::string> tests = full_test_names(finding);
    MergeKey key{
        finding.kind, finding.severity, finding.fate, finding.evidence, {tests.begin(), tests.end()}};
    auto& [place, parts] = merged_at[std::move(key)];
    if (!mergeable || parts == 0) {
      if (mergeable) std::tie(place, parts) = std::pair(merged.size(), 1);
      merged.push_back(std::move(finding));
      continue;
    }
    Finding& whole = merged[place];
    whole.count = add_known(whole.count, finding.count);
    whole.bytes = add_known(whole.bytes, finding.bytes);
    std::ranges::move(finding.origins, std::back_inserter(whole.origins));
    std::ranges::move(finding.stacks, std::back_inserter(whole.stacks));
    std::ranges::move(finding.causes, std::back_inserter(whole.causes));
    add_holders(whole, finding.held_by);
    if (whole.advice.empty()) whole.advice = finding.advice;
    if (++parts <= kMaxObjectsNamed) {
      whole.what += ", " + std::string(without_shared_folder(finding.what, whole.what));
    } else if (parts == kMaxObjectsNamed + 1) {
      whole.what += ", and more";
    }
  }
  return merged;
}

void rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, std::greater(), [](const Finding& finding) {
    const bool is_memory =
        !finding.count || finding.kind == FindingKind::tmpfs || finding.kind == FindingKind::files;
    // Of the notes, what a test forgot comes before what may be harmless, and what is allowed comes last.
    const bool is_telling =
        finding.severity == Severity::note && !finding.tests.empty() && finding.fate != Fate::ended_late;
    return std::tuple(finding.severity, !finding.allowed_because, broke_the_job(finding), is_telling,
                      is_memory ? finding.bytes.value_or(0) : 0, finding.count.value_or(0));
  });
  const auto notes = std::ranges::find(findings, Severity::note, &Finding::severity);
  if (findings.end() - notes > kMaxNotes) findings.erase(notes + kMaxNotes, findings.end());
}

Verdict verdict_of(const Report& report) {
  const auto& findings = report.findings;
  if (std::ranges::any_of(findings, stopped_the_run)) return Verdict::stopped;
  const Severity worst = findings.empty() ? Severity::note : findings.front().severity;
  if (worst == Severity::fatal) return Verdict::died;
  if (report.tests.empty()) return Verdict::no_tests;
  if (worst == Severity::leak) return Verdict::leaks;
  // A leak may be among the events that were lost.
  return worst == Severity::suspect || report.run.events_lost > 0 ? Verdict::suspect : Verdict::clean;
}

}  // namespace

std::vector<std::string> names_by_weight(const std::map<int, std::int64_t>& weights,
                                         const std::vector<Test>& tests) {
  std::vector<std::pair<int, std::int64_t>> ranked(weights.begin(), weights.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> names;
  std::set<std::string_view> listed;
  for (const auto& [test, weight] : ranked) {
    if (listed.insert(tests[test].name).second) names.push_back(tests[test].name);
  }
  return names;
}

Report judge_run(Facts facts, const RunSettings& settings, std::vector<Finding> live_findings) {
  drop_superseded(facts);
  std::vector<Finding> findings;
  const auto add = [&](std::vector<Finding> more) { std::ranges::move(more, std::back_inserter(findings)); };
  // The deaths in a run that a guard stopped are the guard's doing.
  if (std::ranges::none_of(live_findings, stopped_the_run)) add(judge_deaths(facts));
  add(std::move(live_findings));
  add(judge_budgets(facts.report, settings.budgets));
  add(judge_memory(facts, settings.thresholds));
  add(judge_leftovers(facts, settings.thresholds));
  confirm_findings(findings, facts, settings);

  Report report = std::move(facts.report);
  report.findings = std::move(findings);
  std::ranges::move(leftovers_by_test(facts.leftovers), std::back_inserter(report.leftovers));
  judge_workers(report, settings.guards);
  apply_allowances(report, settings.allow);

  Run& run = report.run;
  run.thresholds = settings.thresholds;
  run.events_lost = 0;
  for (const auto& [cause, count] : run.losses) run.events_lost += count;
  settle_findings(report);
  const auto kinds = names(FindingKind{});
  run.checked_kinds.assign(kinds.begin(), kinds.end());
  note_limits_of_basic_mode(report);
  return report;
}

void settle_findings(Report& report) {
  report.findings = merge_common_causes(std::move(report.findings));
  rank(report.findings);
  report.run.finding_count = std::ranges::count_if(
      report.findings, [](const Finding& finding) { return finding.severity > Severity::note; });
  report.run.verdict = verdict_of(report);
}

}  // namespace leakwatch
