#include "render/comparison.h"

#include <fmt/core.h>

#include <algorithm>

#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "render/json.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::size_t kChangesListed = 50;
constexpr std::size_t kChangesListedOnPage = 1000;
constexpr std::size_t kMovedListed = 10;
constexpr std::size_t kFixesListed = 10;

const Finding& latest_of(const FindingChange& entry) { return entry.after ? *entry.after : *entry.before; }

// Notes on memory and on timing come and go. One on a thing that a test forgot does not.
bool is_noteworthy(const FindingChange& entry) {
  const Finding& latest = latest_of(entry);
  return latest.severity > Severity::note || (entry.before && entry.before->severity > Severity::note) ||
         (is_counted(latest.kind) && !latest.tests.empty() && latest.fate != Fate::ended_late &&
          !latest.allowed_because);
}

std::int64_t changes_that_are(std::span<const FindingChange> changes, Change change) {
  return std::ranges::count_if(changes, [&](const auto& entry) {
    return entry.change == change && is_noteworthy(entry) && (entry.after || change != Change::same);
  });
}

// "1 new, 2 fixed and 40 unchanged".
std::string tally_of(std::span<const FindingChange> changes) {
  std::vector<std::string> parts;
  for (const Change change :
       {Change::appeared, Change::worse, Change::better, Change::fixed, Change::same, Change::unchecked}) {
    const std::int64_t count = changes_that_are(changes, change);
    if (count > 0)
      parts.push_back(
          fmt::format("{} {}", format_count(count), change == Change::same ? "unchanged" : name_of(change)));
  }
  return parts.empty() ? "no findings on either side" : joined_with_and(parts);
}

// Memory may change a great deal and stay below every threshold.
std::optional<Change> change_of_memory(const Comparison& comparison) {
  if (comparison.before.mode != comparison.after.mode) return std::nullopt;  // they measure it differently
  const Bytes was = comparison.total_before.kept_bytes;
  const Bytes now = comparison.total_after.kept_bytes;
  const Bytes peak_was = comparison.before.peak_bytes;
  const Bytes peak_now = comparison.after.peak_bytes;
  if (clearly_more_memory(now, was)) return Change::worse;
  if (clearly_more_memory(was, now)) return Change::better;
  if (clearly_more_memory(peak_now, peak_was)) return Change::worse;
  return clearly_more_memory(peak_was, peak_now) ? std::optional(Change::better) : std::nullopt;
}

Badge overall_change(const Comparison& comparison) {
  const auto any = [&](Change change) { return changes_that_are(comparison.findings, change) > 0; };
  if (any(Change::appeared) || any(Change::worse)) return {"worse", Tone::bad};
  if (any(Change::fixed) && !any(Change::same) && !any(Change::better) && !any(Change::unchecked))
    return {"fixed", Tone::good};
  if (any(Change::fixed) || any(Change::better)) return {"better", Tone::good};
  const auto memory = change_of_memory(comparison);
  if (memory == Change::worse) return {"worse", Tone::bad};
  if (any(Change::unchecked)) return {"unchecked", Tone::warning};
  return memory ? Badge{"better", Tone::good} : Badge{"same"};
}

std::string arrow(const std::string& before, const std::string& after) { return before + " → " + after; }

std::string amounts_of(const FindingChange& entry) {
  const auto amount = [](const Finding* finding) {
    if (!finding) return std::string("0");
    const std::string text = amount_of(*finding);
    return text.empty() ? "found" : text;
  };
  const bool unchecked = entry.change == Change::unchecked;
  return arrow(unchecked && !entry.before ? "?" : amount(entry.before),
               unchecked && !entry.after ? "?" : amount(entry.after));
}

Table change_table(const Comparison& comparison, std::size_t most) {
  const SourceLinks earlier(comparison.before.job, comparison.before.directory);
  const SourceLinks later(comparison.after.job, comparison.after.directory);
  Table table{.columns = {"Change", "Severity", "Finding", "Before → after", "From", "At"}};
  for (const FindingChange& entry : comparison.findings) {
    if (entry.change == Change::same || !is_noteworthy(entry) || table.rows.size() == most) continue;
    const Finding& finding = latest_of(entry);
    table.rows.push_back({{std::string(name_of(entry.change))},
                          {std::string(name_of(finding.severity))},
                          {literal(finding.what, 100)},
                          {amounts_of(entry)},
                          {entry.new_tests.empty() ? blame_of(finding) : some_names(entry.new_tests, 1)},
                          {origin_of(finding, entry.after ? later : earlier)}});
  }
  return table;
}

Table moved_table(const std::vector<MovedTest>& moved, std::size_t most) {
  Table table{.columns = {"Test", "Rise", "Kept", "Handles left"}};
  for (const MovedTest& test : moved) {
    if (table.rows.size() == most) break;
    const auto cell = [&](std::int64_t TestUsage::*figure, std::int64_t noise, auto format) {
      const std::int64_t before = test.before.value_or(TestUsage{}).*figure;
      if (about_equal(before, test.after.*figure, noise)) return Cell{};
      return Cell{.text = arrow(test.before ? format(before) : "new", format(test.after.*figure)),
                  .change = std::pair(before, test.after.*figure)};
    };
    table.rows.push_back({{test_literal({std::string(test.name)}, 100)},
                          cell(&TestUsage::peak_bytes, kTestNoise, format_size),
                          cell(&TestUsage::kept_bytes, kTestNoise, format_size),
                          cell(&TestUsage::handles_left, 0, format_count)});
  }
  return table;
}

void add_worker_totals(Document& document, const Run& before, const Run& after) {
  if (!before.parallelism && !after.parallelism) return;
  const auto add = [&](const char* label, auto describe) {
    const auto side = [&](const Run& run) {
      return run.parallelism ? describe(*run.parallelism) : "not parallel";
    };
    document.add_fact(label, arrow(side(before), side(after)));
  };
  add("Workers at once", [](const Parallelism& side) { return format_count(side.workers); });
  add("Largest worker", [](const Parallelism& side) { return format_size(side.largest_worker_bytes); });
  add("Workers that fit", [](const Parallelism& side) { return side.fit ? format_count(*side.fit) : "?"; });
}

void add_totals(Document& document, const Comparison& comparison) {
  const auto& [before, after] = std::tie(comparison.before, comparison.after);
  const auto& [was, now] = std::tie(comparison.total_before, comparison.total_after);
  document.add_fact("Verdict", arrow(badge_of(before.verdict).word, badge_of(after.verdict).word));
  document.add_fact("Peak memory", arrow(format_size(before.peak_bytes), format_size(after.peak_bytes)));
  document.add_fact("Kept memory", arrow(format_size(was.kept_bytes), format_size(now.kept_bytes)));
  document.add_fact("Peak handles",
                    arrow(format_count(before.peak_handles), format_count(after.peak_handles)));
  document.add_fact("Handles left", arrow(format_count(was.handles_left), format_count(now.handles_left)));
  add_worker_totals(document, before, after);
  std::string tests = arrow(format_count(before.test_count), format_count(after.test_count));
  if (comparison.tests_added + comparison.tests_removed > 0) {
    tests += fmt::format(" ({} added, {} gone)", format_count(comparison.tests_added),
                         format_count(comparison.tests_removed));
  }
  document.add_fact("Tests", tests);
  if (before.job.commit == after.job.commit || before.job.commit.empty() || after.job.commit.empty()) return;
  document.add_fact("Commit", arrow(commit_of(before.job), commit_of(after.job)));
}

Json usage_json(const TestUsage& usage) {
  return {{"peak_bytes", usage.peak_bytes},
          {"kept_bytes", usage.kept_bytes},
          {"handles_left", usage.handles_left}};
}

Json side_json(const Run& run, const TestUsage& total) {
  Json side = usage_json(total);
  side["peak_bytes"] = run.peak_bytes;
  side["run"] = run;
  return side;
}

}  // namespace

Document describe_comparison(const Comparison& comparison, Medium medium) {
  const bool is_page = medium == Medium::page;
  Document document{
      .badge = overall_change(comparison),
      .title = "leakwatch run " + arrow(literal(comparison.before.id), literal(comparison.after.id))};
  add_totals(document, comparison);
  if (is_page) {
    document.story = {fmt::format("Findings: {}.", tally_of(comparison.findings)),
                      "The tests below are the later run's."};
  } else {
    document.add_fact("Findings", tally_of(comparison.findings));
  }
  document.add_table("Findings that changed",
                     change_table(comparison, is_page ? kChangesListedOnPage : kChangesListed), "Changes");
  document.add_table("Tests that moved most",
                     moved_table(comparison.moved, is_page ? SIZE_MAX : kMovedListed), "Moved");
  return document;
}

std::string comparison_json(const Comparison& comparison) {
  Json json{{"schema", kSchemaVersion},
            {"change", overall_change(comparison).word},
            {"before", side_json(comparison.before, comparison.total_before)},
            {"after", side_json(comparison.after, comparison.total_after)},
            {"tests_added", comparison.tests_added},
            {"tests_removed", comparison.tests_removed},
            {"findings", Json::array()},
            {"moved", Json::array()}};
  for (const FindingChange& entry : comparison.findings) {
    json["findings"].push_back({{"change", entry.change},
                                {"before", entry.before ? Json(*entry.before) : Json()},
                                {"after", entry.after ? Json(*entry.after) : Json()},
                                {"new_tests", entry.new_tests}});
  }
  for (const MovedTest& test : comparison.moved) {
    json["moved"].push_back({{"name", test.name},
                             {"before", test.before ? usage_json(*test.before) : Json()},
                             {"after", usage_json(test.after)}});
  }
  return dump(json, 1) + '\n';
}

std::vector<Block> describe_standing(std::span<const FindingChange> changes) {
  Bullets fixes;
  for (const FindingChange& entry : changes) {
    if (entry.change != Change::fixed || !is_noteworthy(entry) || fixes.items.size() == kFixesListed)
      continue;
    const std::string blame = blame_of(*entry.before);
    fixes.items.push_back("fixed: " + headline_of(*entry.before) + (blame.empty() ? "" : ", from " + blame));
  }
  const std::int64_t unlisted = changes_that_are(changes, Change::fixed) - std::ssize(fixes.items);
  if (unlisted > 0)
    fixes.items.push_back(fmt::format("and {} more, which leakwatch compare lists", format_count(unlisted)));
  if (std::ranges::any_of(changes,
                          [](const auto& entry) { return entry.change == Change::unchecked && entry.after; }))
    fixes.items.emplace_back("the baseline's run did not look for some of these; renew it to gate on them");
  std::vector<Block> blocks{Heading{"Against the baseline: " + tally_of(changes)}};
  if (!fixes.items.empty()) blocks.emplace_back(std::move(fixes));
  return blocks;
}

}  // namespace leakwatch
