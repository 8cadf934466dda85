#include "render/summary.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "model/text.h"
#include "render/describe.h"

namespace leakwatch {
namespace {

Finding left_at(FindingKind kind, Severity severity, const std::string& what, std::vector<std::string> tests,
                const Frame& frame) {
  const std::int64_t count = std::ssize(tests);
  return {.kind = kind,
          .severity = severity,
          .tests = tests,
          .count = count,
          .what = what,
          .subject = what,
          .causes = {{what, frame, frame, count, 0, tests}}};
}

std::int64_t times_in(std::string_view text, std::string_view part) {
  std::int64_t times = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++times;
  return times;
}

}  // namespace

TEST_CASE("a summary makes room for its postscript, and for some notes after many leaks") {
  Report report{.run = {.verdict = Verdict::leaks}};
  report.findings.assign(20,
                         {.severity = Severity::leak, .tests = {"a"}, .what = "file", .advice = "Close it."});
  report.findings.push_back(
      left_at(FindingKind::tasks, Severity::note, "goroutine poll", {"b"}, {"poll", "p.go", 4}));
  const std::string postscript = std::string(12, '\n') + "fixed\n";
  const std::string summary = run_summary(report, false, postscript);
  CHECK(std::ranges::count(summary, '\n') <= 24);
  CHECK(summary.ends_with(
      "  note    1 task: goroutine poll, at poll (p.go:4), in b\n  and 17 more in the report\n" +
      postscript));
}

TEST_CASE("what one line drops is one note, with all its tests") {
  Report report{.run = {.verdict = Verdict::clean}};
  for (int n = 0; n < 16; ++n) {
    const std::string number = std::to_string(n);
    report.findings.push_back(left_at(FindingKind::handles, Severity::note, "file /x/" + number,
                                      {"t.py::test_reads[" + number + "]"}, {"peek", "image.py", 9}));
    report.findings.back().fate = Fate::dropped;
  }
  const std::string summary = run_summary(report, false);
  CHECK(contains(summary, ", 1 note"));
  CHECK(contains(summary, "16 handles: file /x/0, file /x/1, "));
  CHECK(contains(summary, ", and more, closed only by a finaliser, at peek (image.py:9)"));
  CHECK(times_in(summary, "test_reads[") == 16);
}

TEST_CASE("one cause is shown once, with all that it holds") {
  const std::vector<std::string> tests{"a", "b", "c", "d"};
  Report report{.run = {.verdict = Verdict::leaks}};
  report.findings = {
      {.severity = Severity::leak,
       .tests = {"b", "c", "d"},
       .bytes = 120 * kMiB,
       .what = "memory",
       .held_by = {"pool.OPEN"}},
      left_at(FindingKind::handles, Severity::leak, "pipe", tests, {"connect", "client.py", 7}),
      left_at(FindingKind::threads, Severity::leak, "thread reader", tests, {"connect", "client.py", 8}),
      left_at(FindingKind::handles, Severity::leak, "file /x", {"e", "f", "g"}, {"load", "disk.py", 3})};
  const std::string summary = run_summary(report, false);
  CHECK(times_in(summary, "  leak  ") == 2);
  CHECK(contains(summary, "with 4 threads: thread reader, at connect (client.py:8)\n"));
  CHECK(contains(summary, "held by pool.OPEN\n"));
  CHECK(contains(as_text(describe_report(report, Medium::paper)), "left 2 leaks"));
}

TEST_CASE("two mistakes of one function stay apart, and a package is named once") {
  Report report{.run = {.verdict = Verdict::clean}};
  report.findings = {
      left_at(FindingKind::tasks, Severity::note, "goroutine lex", {"TestA", "TestB"},
              {"parse", "scan.go", 1}),
      left_at(FindingKind::handles, Severity::note, "file /x", {"TestC"}, {"parse", "scan.go", 9})};
  report.findings.front().packages = {{"TestA", {"dns"}}, {"TestB", {"dns"}}};
  const std::string summary = run_summary(report, false);
  CHECK(contains(summary, ", 2 notes"));
  CHECK(contains(summary, "in TestA and TestB (dns)\n"));
}

TEST_CASE("a test that pytest gives no file is shown by its own name, and opens no log command") {
  const auto summary_of = [](const std::vector<std::string>& tests) {
    const Finding finding = left_at(FindingKind::threads, Severity::leak, "thread", tests, {"go", "a.py", 1});
    return run_summary({.run = {.verdict = Verdict::leaks}, .findings = {finding}}, false, "");
  };
  CHECK(contains(summary_of({"::test_a", "::TestB::test_c"}), " in test_a and TestB::test_c\n"));
  CHECK(contains(summary_of({"::::error::x"}), " in \\x3a:error::x\n"));
}

TEST_CASE("a report folds the runner's frames, keeps the user's, and has everything on request") {
  Stack stack{.frames = {{"connect", "/ci/db.py", 2}}, .count = 30};
  stack.frames.insert(stack.frames.end(), 20, {"wrap", "/ci/.venv/lib/python3.11/site-packages/orm.py", 1});
  stack.frames.push_back({"test_saves", "/ci/test_db.py", 5});
  stack.frames.insert(stack.frames.end(), 25,
                      {"call", "/ci/.venv/lib/python3.11/site-packages/pluggy/hooks.py", 1});
  Report report{.run = {.directory = "/ci"}, .findings = {{.kind = FindingKind::handles, .stacks = {stack}}}};
  for (int n = 0; n < 30; ++n) report.findings.front().tests.push_back("case" + std::to_string(n));

  const std::string brief = as_text(describe_report(report, Medium::paper));
  CHECK(contains(brief, "test_db.py:5\n    … 25 frames of the runner"));
  CHECK(contains(brief, "and 10 more tests"));
  const std::string full = as_text(describe_report(report, Medium::full));
  CHECK(times_in(full, "pluggy") == 25);
  CHECK(times_in(full, "- case") == 30);
}

}  // namespace leakwatch
