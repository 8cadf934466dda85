#include <fmt/core.h>

#include <algorithm>

#include "judge/compare/comparison.h"
#include "judge/findings/groups.h"
#include "model/text.h"
#include "render/describe.h"
#include "render/describe_parts.h"
#include "render/own_frame.h"
#include "render/phrases.h"
#include "render/workers.h"

namespace leakwatch {
namespace {

constexpr std::size_t kFindingsDescribed = 100;
constexpr std::size_t kFindingsDescribedOnPage = 500;
constexpr std::size_t kTestsPerFinding = 20;
constexpr std::size_t kTestsFolded = 200;
constexpr std::size_t kPlacesListed = 10;
constexpr std::size_t kContainersListed = 10;
constexpr std::size_t kHeaviestTests = 10;

std::string verdict_sentence(const Report& report, const std::vector<FindingGroup>& groups) {
  const Run& run = report.run;
  const std::string tests = count_of(std::ssize(report.tests), "test");
  const std::string took = format_duration(run.seconds);
  const auto with = [&](Severity severity) {
    return std::ranges::count_if(
        groups, [&](const FindingGroup& group) { return group.lead().severity == severity; });
  };
  if (run.live) return fmt::format("The run is still going, after {} and {}.", took, tests);
  switch (run.verdict) {
    case Verdict::stopped: return fmt::format("leakwatch stopped the run after {} and {}.", took, tests);
    case Verdict::died: return fmt::format("A process died in this run of {}, which took {}.", tests, took);
    case Verdict::no_tests: return fmt::format("No test was seen in {}, so nothing was checked.", took);
    case Verdict::leaks:
      return fmt::format("{} ran in {} and left {}.", tests, took, count_of(with(Severity::leak), "leak"));
    case Verdict::suspect:
      return fmt::format("{} ran in {}, with no certain leak and {}.", tests, took,
                         count_of(with(Severity::suspect), "suspect"));
    case Verdict::clean:
      if (saw_only_stand_ins(run))
        return fmt::format("The run took {}, but its tests were not seen one by one.", took);
      if (std::ranges::any_of(report.findings, is_known_from_baseline))
        return fmt::format("{} ran in {} and left no new leak.", tests, took);
      return fmt::format("{} ran in {}, and no leak was found.", tests, took);
  }
  return {};
}

std::string worst_sentence(const Finding& finding, const SourceLinks& links) {
  std::string sentence = "The worst finding is " + headline_of(finding);
  if (const std::string blame = blame_of(finding); !blame.empty())
    sentence += (finding.severity == Severity::fatal ? ", in " : ", from ") + blame;
  if (const std::string origin = origin_of(finding, links); !origin.empty()) sentence += ", at " + origin;
  return sentence + ".";
}

std::string link_to(const Test& test, std::size_t limit = 200) {
  return test_literal({.name = full_test_name(test.name, test.package), .pid = test.pid}, limit);
}

std::string peak_sentence(const Report& report) {
  const std::string peak = "Memory peaked at " + format_size(report.run.peak_bytes);
  const auto highest = std::ranges::max_element(report.tests, {}, &Test::peak_bytes);
  if (highest == report.tests.end() || highest->peak_bytes < kMiB) return peak + ".";
  return fmt::format("{}, and the largest rise was {}, in {}.", peak, format_size(highest->peak_bytes),
                     link_to(*highest, 120));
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
  for (const std::string& sentence : unchecked_of(run)) items.push_back(with_code_marked(sentence));
  return items;
}

// A page can fold more of them away than paper should list.
void add_culprits(Document& document, const FindingGroup& group, Medium medium) {
  const std::vector<std::string>& tests = group.tests;
  // Each of these tests needs its own fix.
  const bool by_finaliser = is_by_finaliser(group.lead().fate);
  const std::size_t shown = std::min(tests.size(), medium == Medium::full ? SIZE_MAX
                                                   : by_finaliser         ? kTestsFolded
                                                                          : kTestsPerFinding);
  Bullets first;
  Listing rest{.title = "and " + count_of(static_cast<std::int64_t>(tests.size() - shown), "more test")};
  for (std::size_t i = 0; i < std::min(tests.size(), shown + kTestsFolded); ++i) {
    (i < shown ? first.items : rest.lines).push_back(test_literal({tests[i]}));
  }
  if (tests.size() > shown + kTestsFolded) rest.lines.emplace_back("…");
  if (!rest.lines.empty() && medium == Medium::paper)
    first.items.push_back(with_code_marked(rest.title + ", which `leakwatch report --all` lists"));
  document.add_bullets("", std::move(first.items));
  if (!rest.lines.empty() && medium == Medium::page) document.blocks.emplace_back(std::move(rest));
}

void add_places(Document& document, const Finding& finding, const SourceLinks& links, Medium medium) {
  const std::vector<Place> places = places_of(finding, links.directory());
  if (places.size() == 1) document.blocks.emplace_back(Paragraph{"At " + origin_of(finding, links) + "."});
  if (places.size() < 2) return;
  Table table{.columns = {"Count", "Made at", "From"}};
  for (const Place& place : places) {
    if (table.rows.size() == kPlacesListed && medium != Medium::full) {
      table.rows.push_back({{}, {count_of(std::ssize(places) - std::ssize(table.rows), "more place")}, {}});
      break;
    }
    table.rows.push_back({count_cell(place.count),
                          {linked_literal(describe_frame(place.frame), links.line(place.frame))},
                          {some_names(place.tests, 1)}});
  }
  document.add_table("", table);
}

// Stacks that differ only in which test called are one stack to a reader.
void add_stacks(Document& document, const Finding& finding, const SourceLinks& links, Medium medium) {
  const bool has_every_thread = finding.severity == Severity::fatal;
  const std::size_t most = medium == Medium::full   ? SIZE_MAX
                           : has_every_thread       ? 32
                           : medium == Medium::page ? 5
                                                    : 2;
  const StackView view{frames_for(medium), medium != Medium::full, finding.kind, links.directory(), &links};
  std::vector<Stack> shown;
  std::vector<std::optional<Frame>> places;
  for (const Stack& stack : finding.stacks) {
    const auto place = own_frame({&stack, 1}, links.directory());
    const auto earlier = std::ranges::find(places, place);
    if (medium == Medium::paper && stack.count && place && earlier != places.end()) {
      std::optional<std::int64_t>& count = shown[earlier - places.begin()].count;
      count = count.value_or(0) + *stack.count;
    } else if (shown.size() < most) {
      shown.push_back(stack);
      places.push_back(place);
    }
  }
  for (const Stack& stack : shown) document.blocks.emplace_back(listing_of(stack, view));
}

void add_group(Document& document, const FindingGroup& group, const SourceLinks& links, Medium medium) {
  const Finding& lead = group.lead();
  const auto say = [&](std::string text) { document.blocks.emplace_back(Paragraph{std::move(text)}); };
  document.blocks.emplace_back(Subheading{badge_of(lead.severity), headline_of(lead)});
  std::vector<std::string> others;
  for (const Finding& finding : std::span(group.findings).subspan(1)) others.push_back(headline_of(finding));
  if (!others.empty()) say("Left with it: " + joined_with_and(others) + ".");
  const bool may_not_overlap = lead.kind == FindingKind::stall || !lead.victims.empty();
  if (lead.one_of)
    say(may_not_overlap ? "It comes from one of these tests:"
                        : "It comes from one of these tests, which ran at once:");
  add_culprits(document, group, medium);
  add_places(document, lead, links, medium);
  if (const std::string victims = victims_of(lead); !victims.empty()) say("It harmed " + victims + ".");
  if (lead.allowed_because) say("Allowed: " + literal(*lead.allowed_because));
  for (const std::string& chain : holders_of(group)) say("Held by " + literal(chain, 400) + ".");
  if (!lead.evidence.empty()) say(with_code_marked(lead.evidence));
  if (!lead.advice.empty()) say(with_code_marked(lead.advice));
  for (const Finding& finding : group.findings) add_stacks(document, finding, links, medium);
}

void add_findings(Document& document, const std::vector<FindingGroup>& groups, const SourceLinks& links,
                  Medium medium) {
  if (groups.empty()) return;
  document.blocks.emplace_back(Heading{"Findings"});
  const std::size_t most = medium == Medium::page ? kFindingsDescribedOnPage : kFindingsDescribed;
  const std::size_t described = medium == Medium::full ? groups.size() : std::min(groups.size(), most);
  for (std::size_t i = 0; i < described; ++i) add_group(document, groups[i], links, medium);

  Table rest{.columns = {"Severity", "Finding", "From", "At"}};
  const std::size_t listed = std::min(groups.size(), 2 * most);
  for (std::size_t i = described; i < listed; ++i) {
    const Finding& lead = groups[i].lead();
    rest.rows.push_back(
        {{badge_of(lead.severity).word}, {headline_of(lead)}, {blame_of(lead)}, {origin_of(lead, links)}});
  }
  document.add_table(fmt::format("Findings {} to {} of {}", described + 1, format_count(listed),
                                 format_count(std::ssize(groups))),
                     rest, "More findings");
}

Table heaviest_tests(const std::vector<Test>& tests) {
  std::vector<const Test*> heavy;
  for (const Test& test : tests) {
    if (test.peak_bytes >= kMiB) heavy.push_back(&test);
  }
  std::ranges::stable_sort(heavy, std::greater(), [](const Test* test) { return test->peak_bytes; });
  heavy.resize(std::min(heavy.size(), kHeaviestTests));
  Table table{.columns = {"Rise", "Kept", "Handles left", "Test"}};
  for (const Test* test : heavy) {
    table.rows.push_back({size_cell(test->peak_bytes),
                          size_cell(test->kept_bytes),
                          count_cell(test->handles_left),
                          {link_to(*test)}});
  }
  return table;
}

}  // namespace

Document describe_report(const Report& report, Medium medium) {
  const std::vector<FindingGroup> groups = group_findings(report);
  Document document{.badge = report.run.live ? Badge{"running"} : badge_of(report),
                    .title = "leakwatch run " + literal(report.run.id),
                    .story = {verdict_sentence(report, groups)}};
  const SourceLinks links(report.run.job, report.run.directory);
  if (!groups.empty() && groups.front().lead().severity > Severity::note)
    document.story.push_back(worst_sentence(groups.front().lead(), links));
  document.story.push_back(peak_sentence(report));
  add_run_facts(document, report.run);

  document.add_bullets("What was not seen", blind_spots(report.run));
  add_findings(document, groups, links, medium);
  add_shards(document, report.run);
  add_workers(document, report);
  add_containers(document, report, medium == Medium::paper ? kContainersListed : SIZE_MAX);
  if (medium != Medium::paper) add_left_files(document, report);
  if (medium != Medium::page) document.add_table("Largest rises", heaviest_tests(report.tests));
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
