#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "judge/compare/comparison.h"
#include "judge/compare/history.h"

namespace leakwatch {
namespace {

// What one test does. A shared thing is set up by the first test of each worker that needs it.
struct Habit {
  std::string name;
  Bytes own_bytes = 0;
  int own_handles = 0;
  bool needs_cache = false;
  bool needs_log = false;
};

std::vector<Habit> old_leaky_suite() {
  std::vector<Habit> suite;
  suite.reserve(100);
  for (int i = 0; i < 100; ++i) {
    suite.push_back({.name = "t" + std::to_string(i),
                     .own_bytes = i == 7   ? 400 * kMiB
                                  : i == 8 ? 96 * kMiB
                                           : 0,  // one sits on the threshold
                     .own_handles = i < 60 ? 3 : 0,
                     .needs_cache = i >= 90,
                     .needs_log = i >= 80 && i < 88});
  }
  return suite;
}

Report shuffled_run(std::vector<Habit> suite, std::uint32_t seed, int workers = 4) {
  std::mt19937 random(seed);
  std::ranges::shuffle(suite, random);
  Report report{.run = {.verdict = Verdict::leaks}};
  std::map<std::string, Finding> handles;
  std::set<int> caches;
  std::set<int> logs;
  for (const Habit& habit : suite) {
    Test test{.name = habit.name, .finished = true, .pid = static_cast<int>(random() % workers)};
    const auto leave = [&](const std::string& subject, int count) {
      Finding& finding = handles[subject];
      finding = {FindingKind::handles, Severity::leak, std::move(finding.tests),
                 finding.count.value_or(0) + count};
      finding.what = finding.subject = subject;
      finding.tests.push_back(test.name);
      test.handles_left += count;
    };
    if (habit.own_handles > 0) leave("state.db", habit.own_handles);
    if (habit.needs_log && logs.insert(test.pid).second) leave("app.log", 1);
    test.kept_bytes =
        habit.own_bytes + (habit.needs_cache && caches.insert(test.pid).second ? 200 * kMiB : 0);
    if (test.kept_bytes > 0) test.kept_bytes += static_cast<Bytes>(random() % (4 * kMiB)) - 2 * kMiB;
    if (test.kept_bytes >= 96 * kMiB) {
      report.findings.push_back(
          {FindingKind::memory, Severity::leak, {test.name}, {}, test.kept_bytes, test.name, test.name});
    }
    report.tests.push_back(test);
  }
  for (const auto& [subject, finding] : handles) report.findings.push_back(finding);
  return report;
}

// "kind: culprits" for each finding that a gate would fail on.
std::set<std::string> news_in(const Report& report, const Report& baseline) {
  std::set<std::string> news;
  for (const Finding& finding : only_news(report, finding_changes(baseline, report)).findings) {
    if (finding.severity < Severity::leak) continue;
    const std::string culprits =
        finding.tests.size() == 1 ? finding.tests[0] : std::to_string(finding.tests.size());
    news.insert(std::string(name_of(finding.kind)) + ": " + culprits);
  }
  return news;
}

Change change_of(const std::string& subject, const Report& before, const Report& after) {
  const auto changes = finding_changes(before, after);
  const auto found = std::ranges::find_if(
      changes, [&](const auto& entry) { return entry.before && entry.before->subject == subject; });
  REQUIRE(found != changes.end());
  return found->change;
}

using News = std::set<std::string>;

}  // namespace

TEST_CASE("no order of the tests, and no way to deal them out, fails a suite's own baseline") {
  CHECK(rc::check([](std::uint32_t first, std::uint32_t second, std::array<std::uint8_t, 2> workers) {
    const auto suite = old_leaky_suite();
    RC_ASSERT(news_in(shuffled_run(suite, second, 1 + workers[0] % 6),
                      shuffled_run(suite, first, 1 + workers[1] % 6))
                  .empty());
  }));
}

TEST_CASE("one new leak is found among many old ones, in any order") {
  CHECK(rc::check([](std::uint32_t first, std::uint32_t second) {
    auto suite = old_leaky_suite();
    const Report baseline = shuffled_run(suite, first);
    suite[70].own_handles = 1;
    suite[71].own_bytes = 130 * kMiB;
    suite[7].own_bytes *= 3;
    RC_ASSERT(news_in(shuffled_run(suite, second), baseline) ==
              (News{"handles: t70", "memory: t71", "memory: t7"}));
  }));
}

TEST_CASE("a fix earns no credit for a new leak") {
  auto suite = old_leaky_suite();
  const Report baseline = shuffled_run(suite, 1, 1);
  suite[7].own_bytes = 0;
  suite[71].own_bytes = 130 * kMiB;
  const Report report = shuffled_run(suite, 2, 1);
  CHECK(news_in(report, baseline) == News{"memory: t71"});
  CHECK(change_of("t7", baseline, report) == Change::fixed);
}

TEST_CASE("the same tests leaking much more is worse, and much less is better") {
  auto suite = old_leaky_suite();
  const Report baseline = shuffled_run(suite, 1);
  for (Habit& habit : suite) habit.own_handles *= 2;
  CHECK(news_in(shuffled_run(suite, 2), baseline) == News{"handles: 60"});
  CHECK(change_of("state.db", shuffled_run(suite, 2), baseline) == Change::better);
}

TEST_CASE("a leak whose tests did not run is not called fixed") {
  auto suite = old_leaky_suite();
  const Report baseline = shuffled_run(suite, 1);
  suite.erase(suite.begin(), suite.begin() + 60);
  CHECK(change_of("state.db", baseline, shuffled_run(suite, 2)) == Change::unchecked);
  CHECK(news_in(shuffled_run(suite, 2), baseline).empty());
}

TEST_CASE("a leak is the same in another checkout, and smaller once a part of it is fixed") {
  const auto leaving = [](const std::string& subject, const std::string& what, int count) {
    return Report{.run = {.verdict = Verdict::leaks},
                  .tests = {{.name = "t"}},
                  .findings = {{FindingKind::handles, Severity::leak, {"t"}, count, {}, what, subject}}};
  };
  const Report baseline = leaving("file /a/x.db", "file /a/x.db, y.log", 40);
  CHECK(news_in(leaving("file /b/x.db", "file /b/x.db, y.log", 40), baseline).empty());
  CHECK(change_of("file /a/x.db", baseline, leaving("file /a/y.log", "file /a/y.log", 20)) == Change::better);
  CHECK(news_in(leaving("file /a/z.txt", "file /a/z.txt", 20), baseline) == News{"handles: t"});
}

TEST_CASE("a baseline excuses no death") {
  const Report died{.findings = {{.kind = FindingKind::death, .severity = Severity::fatal, .tests = {"t"}}}};
  CHECK(news_in(died, died) == News{"death: t"});
}

TEST_CASE("the tests that moved are those that changed, not those that came first") {
  auto suite = old_leaky_suite();
  const Report before = shuffled_run(suite, 1, 1);
  suite[7].own_bytes = 0;
  suite[3].own_handles = 0;
  const Report after = shuffled_run(suite, 2, 1);
  const Comparison comparison = compare_runs(before, after);
  REQUIRE(comparison.moved.size() == 2);
  CHECK(comparison.moved[0].name == "t7");
  CHECK(comparison.moved[1].name == "t3");
  CHECK(comparison.total_before.handles_left - comparison.total_after.handles_left == 3);
}

TEST_CASE("history tells the run where a figure settled from a blip") {
  std::vector<HistoryEntry> entries;
  for (const Bytes mib : {20, 22, 300, 21, 19, 200, 205, 198, 20}) {
    entries.push_back({.usage = {.kept_bytes = mib * kMiB}, .finished = true});
  }
  find_level_shifts(entries);
  std::vector<int> marked;
  for (int i = 0; i < std::ssize(entries); ++i) {
    if (std::ranges::any_of(entries[i].shifts, &LevelShift::lasted)) marked.push_back(i);
  }
  CHECK(marked == std::vector{5, 8});
  CHECK_FALSE(entries[2].shifts.at(0).lasted);
  CHECK(entries[5].shifts.at(0).before == 21 * kMiB);
}

}  // namespace leakwatch
