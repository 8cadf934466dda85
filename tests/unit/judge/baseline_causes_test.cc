#include <doctest/doctest.h>

#include "judge/compare/comparison.h"
#include "judge/findings/gate.h"
#include "judge/findings/judge.h"
#include "judge/findings/origins.h"

namespace leakwatch {
namespace {

struct LeakySuite : Facts {
  // Ten tests each leave two databases open, through one line of the project's.
  explicit LeakySuite(int line = 10) {
    hosts = 1;
    report.run.directory = "/ci";
    for (int n = 0; n < 10; ++n) leaves("old" + std::to_string(n), {"open_store", "/ci/store.py", line}, 2);
  }

  Leftover& leaves(const std::string& test, const Frame& origin, int count = 1,
                   const std::string& file = "state.db") {
    report.tests.push_back({.name = test, .finished = true, .handles_left = count});
    const Stack stack{
        .frames = {{"open", "/usr/lib/python3.11/io.py", 1}, origin, {test, "/ci/test_all.py", 1}}};
    leftovers.insert(leftovers.end(), count,
                     {.blame = {Phase::test, {static_cast<int>(report.run.test_count++)}},
                      .type = "file",
                      .target = "/tmp/run/" + file,
                      .origin = origin_from(stack)});
    return leftovers.back();
  }

  Report judged() const {
    Report judged = judge_run(*this, {});
    attach_stacks(judged, {});
    return judged;
  }
};

Report as_first_release(Report report) {
  report.run.checked_kinds.clear();
  for (Finding& finding : report.findings) finding.causes.clear();
  return report;
}

// The tests that a gate with this baseline fails.
std::vector<std::string> failed_by(const Report& baseline, const LeakySuite& suite) {
  const Report report = suite.judged();
  const Report news = only_news(report, finding_changes(baseline, report));
  std::vector<std::string> tests;
  for (const Finding& finding : news.findings) {
    if (finding.severity == Severity::leak)
      tests.insert(tests.end(), finding.tests.begin(), finding.tests.end());
  }
  CHECK(apply_gate({Severity::leak}, news, 0).status == (tests.empty() ? 0 : 123));
  CHECK(news.run.verdict == (tests.empty() ? Verdict::clean : Verdict::leaks));
  return tests;
}

}  // namespace

TEST_CASE("a baseline knows a cause by its function, wherever its line has moved") {
  for (const Report& baseline : {LeakySuite().judged(), as_first_release(LeakySuite().judged())}) {
    const auto with_new_test = [&](const Frame& origin, int count, const std::string& file = "state.db") {
      LeakySuite suite(25);
      suite.leaves("fresh", origin, count, file);
      return failed_by(baseline, suite);
    };
    const std::vector<std::string> fresh{"fresh"};
    CHECK(failed_by(baseline, LeakySuite(25)).empty());
    CHECK(with_new_test({"open_store", "/ci/store.py", 25}, 15).empty());
    CHECK(with_new_test({"open_store", "/ci/store.py", 25}, 1, "other.db").empty());
    CHECK(with_new_test({"export_all", "/ci/store.py", 60}, 1) == fresh);
    CHECK(with_new_test({"open_store", "/ci/store.py", 28}, 1) == fresh);
    CHECK(with_new_test({"serve", "/ci/web.py", 3}, 1, "once.log") == fresh);
  }
}

TEST_CASE("a known cause is worse when its old tests leave much more") {
  LeakySuite suite;
  const Report baseline = suite.judged();
  const std::vector<Leftover> again = suite.leftovers;
  suite.leftovers.insert(suite.leftovers.end(), again.begin(), again.end());
  CHECK(failed_by(baseline, suite).size() == 10);
}

TEST_CASE("what the first release never looked for is not new") {
  LeakySuite suite;
  const Report baseline = suite.judged();
  Leftover& leftover = suite.leaves("fresh", {"poll", "/ci/poll.py", 3}, 1, "poll");
  SUBCASE("a task") { leftover.kind = FindingKind::tasks; }
  SUBCASE("a dropped file") { leftover.fate = Fate::dropped; }
  CHECK(failed_by(baseline, suite).size() == 1);
  CHECK(failed_by(as_first_release(baseline), suite).empty());
}

TEST_CASE("a new thread that ends by itself, only late, fails no baseline") {
  LeakySuite suite;
  const Report baseline = suite.judged();
  Leftover& thread = suite.leaves("fresh", {"poll", "/ci/poll.py", 3});
  thread.kind = FindingKind::threads;
  thread.fate = Fate::ended_late;
  CHECK(failed_by(baseline, suite).empty());
}

TEST_CASE("a run whose stacks were not named still passes its baseline") {
  LeakySuite unnamed;
  const Report baseline = unnamed.judged();
  for (Leftover& leftover : unnamed.leftovers) leftover.origin = nullptr;
  CHECK(failed_by(baseline, unnamed).empty());
  CHECK(failed_by(unnamed.judged(), LeakySuite()).empty());
}

TEST_CASE("memory that a known function keeps for a new test is no news") {
  const auto keeping = [](const std::vector<std::pair<std::string, std::string>>& tests_and_functions) {
    LeakySuite suite;
    for (const auto& [test, function] : tests_and_functions) {
      suite.report.tests.push_back({.name = test, .finished = true, .kept_bytes = 200 * kMiB});
      const OriginRef origin = origin_from({.frames = {{function, "/ci/cache.py", 4}}});
      suite.kept.push_back({.blame = {Phase::test, {static_cast<int>(suite.report.run.test_count++)}},
                            .bytes = 200 * kMiB,
                            .origins = {{origin, 200 * kMiB}}});
    }
    return suite;
  };
  const Report baseline = keeping({{"first", "remember"}}).judged();
  CHECK(failed_by(baseline, keeping({{"first", "remember"}, {"fresh", "remember"}})).empty());
  CHECK(failed_by(baseline, keeping({{"first", "remember"}, {"fresh", "hoard"}})) ==
        std::vector<std::string>{"fresh"});
}

TEST_CASE("a new function that adds a little to an old memory leak makes it worse") {
  const auto keeping = [](Bytes more) {
    Finding finding{.severity = Severity::leak,
                    .tests = {"t"},
                    .bytes = 60 * kMiB + more,
                    .subject = "memory of t",
                    .causes = {{.origin = {"remember", "cache.py"}, .bytes = 60 * kMiB},
                               {.origin = {"hoard", "cache.py"}, .bytes = more}}};
    if (more == 0) finding.causes.pop_back();
    return Report{.run = {.checked_kinds = {"memory"}},
                  .tests = {{.name = "t", .kept_bytes = 60 * kMiB + more}},
                  .findings = {finding}};
  };
  CHECK(finding_changes(keeping(0), keeping(10 * kMiB)).front().change == Change::worse);
  CHECK(finding_changes(keeping(0), keeping(kMiB)).front().change == Change::same);
}

}  // namespace leakwatch
