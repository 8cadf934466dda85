#include <doctest/doctest.h>

#include "codec/incident.h"
#include "codec/json.h"
#include "codec/report.h"
#include "codec/run_settings.h"

namespace leakwatch {
namespace {

TEST_CASE("a missing key keeps its default, and an unknown one is ignored") {
  const auto thresholds = decode_text<Thresholds>(R"({"tests": 9, "later": [1]})");
  CHECK((thresholds->tests == 9 && thresholds->count == Thresholds().count));
}

TEST_CASE("null is absent, and an enum goes by its name") {
  const auto finding =
      decode_text<Finding>(R"({"kind": "handles", "severity": "leak", "count": 3, "bytes": null})");
  CHECK((finding->kind == FindingKind::handles && finding->count == 3 && !finding->bytes));
  CHECK(Json(*finding)["bytes"].is_null());
  CHECK(!decode_text<Finding>(R"({"kind": "ghosts"})"));
}

TEST_CASE("a number that does not fit is refused, never wrapped") {
  CHECK(!decode_text<Process>(R"({"pid": 4294967297})"));
  CHECK(!decode_text<Run>(R"({"uid": -1})"));
  CHECK(!decode_text<Party>(R"({"bytes": 1e30})"));
  CHECK(decode_text<Process>(R"({"born_ns": 18446744073709551615})")->born_ns == UINT64_MAX);
}

TEST_CASE("deep nesting is refused, but brackets in a string are text") {
  CHECK(!parse_json(std::string(100, '[') + std::string(100, ']')));
  CHECK(parse_json("\"\\\"" + std::string(100, '[') + "\""));
}

TEST_CASE("bytes that are not UTF-8 never stop the writing") { CHECK(dump("a\xff") == "\"a\xef\xbf\xbd\""); }

TEST_CASE("a test is spelled the same with and without a tree in between") {
  const Test test{.name = "a\"b\n",
                  .finished = true,
                  .parent = 2,
                  .seconds = 0.25,
                  .peak_bytes = kGiB,
                  .timeline = {{1, 2, 3}}};
  std::string text;
  append_json(text, test);
  CHECK(parse_json(text).value() == Json(test));
}

}  // namespace
}  // namespace leakwatch
