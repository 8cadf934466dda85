#include "render/json.h"

#include <doctest/doctest.h>

#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "render/read_report.h"

namespace leakwatch {
namespace {

Report small_report() {
  Report report;
  report.run = {.id = "r1", .verdict = Verdict::leaks, .peak_bytes = 5 * kGiB, .losses = {{"ring", 2}}};
  report.run.job.branch = "main";
  report.tests = {{.name = "a.py::test[\"größe\"]", .parent = 1, .timeline = {{1, 2, 3}}}, {.name = "b"}};
  report.findings = {{.kind = FindingKind::handles, .severity = Severity::leak, .tests = {"b"}, .count = 3}};
  report.processes = {{.pid = 7, .test = "b"}};
  report.timeline = {{0.5, kMiB, 4}};
  return report;
}

std::string refusal(std::string_view text) {
  const auto report = parse_report(text);
  return report ? "accepted" : report.error().message;
}

}  // namespace

TEST_CASE("a report reads back as it was written") {
  const std::string text = report_json(small_report());
  const auto report = parse_report(text);
  REQUIRE(report);
  CHECK(report_json(*report) == text);
  CHECK(report->run.job.branch == "main");
  CHECK_FALSE(report->tests.at(1).parent);
  CHECK(parse_report("\xef\xbb\xbf\r\n" + text));
}

TEST_CASE("a report that is cut anywhere is called cut short") {
  const std::string text = report_json(small_report());
  for (std::size_t length = 1; length + 1 < text.size(); ++length) {
    CAPTURE(length);
    REQUIRE(refusal(text.substr(0, length)).starts_with("is cut short"));
  }
}

TEST_CASE("a number that its field cannot hold is refused by name") {
  for (const std::string field : {R"("kept_bytes": 8e76)", R"("kept_bytes": -9223372036854775807)",
                                  R"("pid": 4294967297)", R"("parent": 1e10)", R"("seconds": 1e300)"}) {
    CHECK(contains(refusal(R"({"tests": [{"name": "t", )" + field + "}]}"),
                   field.substr(0, field.find(':')) + " of a test"));
  }
}

TEST_CASE("a test's row is the same JSON as its tree") {
  Test test = small_report().tests.front();
  test.seconds = 1e-7;
  test.start_seconds = 3;
  test.kept_bytes = -5;
  test.finished = true;
  std::string row;
  append_json(row, test);
  CHECK(Json::parse(row) == Json(test));
}

TEST_CASE("a foreign file is called what it is") {
  CHECK(refusal(" \n") == "is empty");
  CHECK(contains(refusal("<?xml version=\"1.0\"?>"), "HTML or XML"));
  CHECK(contains(refusal("[{\"id\": 1}]"), "a list"));
  CHECK(contains(refusal("\xff\xfe{"), "UTF-16"));
  CHECK(contains(refusal(R"({"name": "left-pad"})"), "no \"schema\""));
  CHECK(contains(refusal(incident_json({})), "an incident"));
  CHECK(contains(refusal(R"({"schema": 2})"), "has schema 2"));
  CHECK(contains(refusal(R"({"schema": 1, "run": {}, "tests": []})"), "no \"findings\""));
  CHECK(contains(refusal(R"({"schema": 1, "run": {"verdict": "x"}, "tests": [], "findings": []})"),
                 R"("verdict" of the run cannot be "x")"));
  CHECK(contains(refusal(R"({"tests": [{"name": "t", "kept_bytes": "n/a"}]})"), R"("kept_bytes" of a test)"));
  CHECK(contains(refusal("{\"a\": " + std::string(100'000, '[')), "nested too deeply"));
  CHECK(contains(read_report("/nonexistent/a.json").error().message, "/nonexistent/a.json cannot be opened"));
}

}  // namespace leakwatch
