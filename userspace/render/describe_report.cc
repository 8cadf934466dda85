#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "render/describe.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::size_t kFindingsDescribed = 100;
constexpr std::size_t kTestsPerFinding = 5;
constexpr std::size_t kTestsFolded = 50;
constexpr std::size_t kHeaviestTests = 10;

std::string verdict_sentence(const Report& report) {
  const Run& run = report.run;
  const std::string tests = count_of(std::ssize(report.tests), "test");
  const std::string took = format_duration(run.seconds);
  const auto with = [&](Severity severity) {
    return std::ranges::count(report.findings, severity, &Finding::severity);
  };
  if (run.live) return fmt::format("The run is still going, after {} and {}.", took, tests);
  switch (run.verdict) {
    case Verdict::stopped: return fmt::format("leakwatch stopped the run after {} and {}.", took, tests);
    case Verdict::died: return fmt::format("A process died in this run of {}, which took {}.", tests, took);
    case Verdict::no_tests: return fmt::format("No test was seen in {}, so nothing was checked.", took);
    case Verdict::leaks:
      if (with(Severity::leak) == 0) return fmt::format("{} ran in {} and left no new leak.", tests, took);
      return fmt::format("{} ran in {} and left {}.", tests, took, count_of(with(Severity::leak), "leak"));
    case Verdict::suspect:
      return fmt::format("{} ran in {}, with no certain leak and {}.", tests, took,
                         count_of(with(Severity::suspect), "suspect"));
    case Verdict::clean: return fmt::format("{} ran in {}, and no leak was found.", tests, took);
  }
  return {};
}

std::string worst_sentence(const Finding& finding) {
  const std::string blame = blame_of(finding);
  if (blame.empty()) return fmt::format("The worst finding is {}.", headline_of(finding));
  return fmt::format("The worst finding is {}, {} {}.", headline_of(finding),
                     finding.severity == Severity::fatal ? "in" : "from", blame);
}

std::string peak_sentence(const Report& report) {
  const std::string peak = "Memory peaked at " + format_size(report.run.peak_bytes);
  const auto highest = std::ranges::max_element(report.tests, {}, &Test::peak_bytes);
  if (highest == report.tests.end() || highest->peak_bytes < kMiB) return peak + ".";
  return fmt::format("{}, and the largest rise was {}, in {}.", peak, format_size(highest->peak_bytes),
                     literal(highest->name, 120));
}

void add_run_facts(Document& document, const Run& run) {
  document.add_fact("Command", literal(run.command, 120));
  document.add_fact("Host", literal(run.host));
  document.add_fact("Began", utc_date(run.started_at));
  if (run.exit_status) document.add_fact("Exit status", std::to_string(*run.exit_status));
  document.add_fact("Peak handles", format_count(run.peak_handles));
  document.add_fact("Job", job_of(run.job));
}

std::vector<std::string> blind_spots(const Run& run) {
  std::vector<std::string> items;
  if (run.events_lost > 0)
    items.push_back(count_of(run.events_lost, "event") + " lost: findings may be missing.");
  for (const std::string& gap : run.gaps) items.push_back(with_code_marked(gap));
  for (const RunnerView& runner : run.runners) {
    if (runner.finer.empty()) continue;
    items.push_back(
        with_code_marked(fmt::format("{} was seen by {}: {}", runner.name, runner.resolution, runner.finer)));
  }
  return items;
}

// A page can fold more of them away than paper should list.
void add_culprits(Document& document, const std::vector<std::string>& tests, Medium medium) {
  Bullets first;
  Listing rest{.title =
                   "and " + count_of(std::ssize(tests) - static_cast<int>(kTestsPerFinding), "more test")};
  for (std::size_t i = 0; i < std::min(tests.size(), kTestsPerFinding + kTestsFolded); ++i) {
    (i < kTestsPerFinding ? first.items : rest.lines).push_back(literal(tests[i]));
  }
  if (tests.size() > kTestsPerFinding + kTestsFolded) rest.lines.emplace_back("…");
  if (!rest.lines.empty() && medium == Medium::paper) first.items.push_back(rest.title);
  document.add_bullets("", std::move(first.items));
  if (!rest.lines.empty() && medium == Medium::page) document.blocks.emplace_back(std::move(rest));
}

void add_finding(Document& document, const Finding& finding, Medium medium) {
  const bool has_every_thread = finding.severity == Severity::fatal;
  const std::size_t stacks_shown = has_every_thread ? 32 : medium == Medium::page ? 5 : 2;
  const auto say = [&](std::string text) { document.blocks.emplace_back(Paragraph{std::move(text)}); };
  document.blocks.emplace_back(Subheading{badge_of(finding.severity), headline_of(finding)});
  if (finding.one_of) say("It comes from one of these tests, which ran at once:");
  add_culprits(document, finding.tests, medium);
  if (!finding.victims.empty()) say("It harmed " + some_names(finding.victims, 3) + ".");
  if (finding.allowed_because) say("Allowed: " + literal(*finding.allowed_because));
  if (!finding.advice.empty()) say(with_code_marked(finding.advice));
  for (std::size_t i = 0; i < std::min(finding.stacks.size(), stacks_shown); ++i) {
    document.blocks.emplace_back(listing_of(finding.stacks[i], frames_for(medium)));
  }
}

void add_findings(Document& document, const std::vector<Finding>& findings, Medium medium) {
  if (findings.empty()) return;
  document.blocks.emplace_back(Heading{"Findings"});
  for (std::size_t i = 0; i < std::min(findings.size(), kFindingsDescribed); ++i) {
    add_finding(document, findings[i], medium);
  }
  if (findings.size() <= kFindingsDescribed) return;
  Table rest{.columns = {"Severity", "Finding", "From"}};
  const std::size_t listed =
      std::min(findings.size(), kFindingsDescribed * (medium == Medium::page ? 10 : 2));
  for (std::size_t i = kFindingsDescribed; i < listed; ++i) {
    rest.rows.push_back(
        {{badge_of(findings[i].severity).word}, {headline_of(findings[i])}, {blame_of(findings[i])}});
  }
  document.add_table(fmt::format("Findings {} to {} of {}", kFindingsDescribed + 1, format_count(listed),
                                 format_count(std::ssize(findings))),
                     rest);
}

Table heaviest_tests(const std::vector<Test>& tests) {
  std::vector<const Test*> heavy;
  for (const Test& test : tests) {
    if (test.peak_bytes >= kMiB) heavy.push_back(&test);
  }
  std::ranges::stable_sort(heavy, std::greater(), [](const Test* test) { return test->peak_bytes; });
  heavy.resize(std::min(heavy.size(), kHeaviestTests));
  Table table{.columns = {"Peak", "Kept", "Handles left", "Test"}};
  for (const Test* test : heavy) {
    table.rows.push_back({size_cell(test->peak_bytes),
                          size_cell(test->kept_bytes),
                          count_cell(test->handles_left),
                          {literal(test->name)}});
  }
  return table;
}

}  // namespace

Document describe_report(const Report& report, Medium medium) {
  Document document{.badge = report.run.live ? Badge{"running"} : badge_of(report.run.verdict),
                    .title = "leakwatch run " + literal(report.run.id),
                    .story = {verdict_sentence(report)}};
  if (!report.findings.empty() && report.findings.front().severity > Severity::note) {
    document.story.push_back(worst_sentence(report.findings.front()));
  }
  document.story.push_back(peak_sentence(report));
  add_run_facts(document, report.run);

  document.add_bullets("What was not seen", blind_spots(report.run));
  add_findings(document, report.findings, medium);
  if (medium == Medium::paper) document.add_table("Highest peaks", heaviest_tests(report.tests));
  std::vector<std::string> unused;
  unused.reserve(report.unused_allowances.size());
  for (const std::string& allowance : report.unused_allowances) unused.push_back(literal(allowance));
  document.add_bullets("Allowances that matched nothing", std::move(unused));
  return document;
}

std::string ending_of(const Process& process) {
  const Ending& ending = process.ending;
  switch (ending.kind) {
    case EndingKind::running: return "still running";
    case EndingKind::exited: return fmt::format("exit {}", ending.status.value_or(0));
    case EndingKind::oom_killed: return "killed for memory";
    case EndingKind::signaled: break;
  }
  std::string signal = fmt::format("signal {}", ending.signal.value_or(0));
  if (!ending.sender_pid) return signal;
  return fmt::format("{} from {} (pid {})", signal, printable(ending.sender), *ending.sender_pid);
}

}  // namespace leakwatch
