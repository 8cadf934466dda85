#include "notify/spans.h"

#include <doctest/doctest.h>

#include <future>
#include <set>

#include "codec/json.h"
#include "notify/span_exporter.h"

namespace leakwatch {
namespace {

Report report_of_size(std::size_t tests) {
  return {.run = {.id = "r", .started_at = 1790000000, .seconds = 9}, .tests = std::vector<Test>(tests)};
}

Json spans_in(const std::string& body) {
  return Json::parse(body).at("resourceSpans").at(0).at("scopeSpans").at(0).at("spans");
}

}  // namespace

TEST_CASE("a test's span lies in its parent's, and carries its leak") {
  Report report = report_of_size(0);
  report.tests = {{.name = "outer"}, {.name = "in\"ner", .parent = 0, .start_seconds = 1, .seconds = 0.5}};
  report.findings = {{.severity = Severity::leak, .tests = {"in\"ner"}, .what = "kept memory"}};
  const Json spans = spans_in(otlp_payload(report, 0, 3));
  CHECK_FALSE(spans[0].contains("parentSpanId"));
  CHECK(spans[1]["parentSpanId"] == spans[0]["spanId"]);
  CHECK(spans[2]["parentSpanId"] == spans[1]["spanId"]);
  CHECK(spans[2]["traceId"].get<std::string>().size() == 32);
  CHECK(spans[2]["endTimeUnixNano"] == "1790000001500000000");
  CHECK(spans[2]["status"]["message"] == "kept memory");
  CHECK_FALSE(spans[1].contains("status"));
}

TEST_CASE("a receiver's address gets the path for traces once") {
  CHECK(otlp_traces_url("http://h:4318/") == "http://h:4318/v1/traces");
  CHECK(otlp_traces_url("http://h/otlp/v1/traces") == "http://h/otlp/v1/traces");
  CHECK(otlp_traces_url("http://h?tenant=a") == "http://h/v1/traces?tenant=a");
}

TEST_CASE("a long run arrives whole, in batches, through a receiver that falters") {
  std::set<std::string> seen;
  std::promise<void> whole;
  int requests = 0;
  SpanExporter exporter(
      [&](const std::string& body, const std::stop_token&) {
        if (++requests % 2 == 1) return Attempt{Delivery::try_again};
        for (const Json& span : spans_in(body)) seen.insert(span["spanId"]);
        if (seen.size() == 601) whole.set_value();
        return Attempt{};
      },
      {.first_wait = 1ms});
  exporter.post(report_of_size(600));
  REQUIRE(whole.get_future().wait_for(60s) == std::future_status::ready);
  CHECK(requests == 4);
  CHECK(exporter.take_dropped() == 0);
}

TEST_CASE("a dead receiver costs a bounded queue, and the loss is counted") {
  std::promise<void> tried;
  SpanExporter exporter(
      [&](const std::string&, const std::stop_token&) {
        tried.set_value();
        return Attempt{Delivery::try_again};
      },
      {.first_wait = 1h, .longest_wait = 1h});
  exporter.post(report_of_size(0));
  tried.get_future().wait();
  for (std::size_t i = 0; i < SpanExporter::kMaxQueuedRuns + 5; ++i) exporter.post(report_of_size(1));
  CHECK(exporter.take_dropped() == 10);
  exporter.post(report_of_size(SpanExporter::kMaxQueuedSpans));
  CHECK(exporter.take_dropped() == 2 * SpanExporter::kMaxQueuedRuns);
}

TEST_CASE("spans that a receiver rejects in a partial success count as dropped, and are not sent again") {
  CHECK(read_otlp_reply(R"({"partialSuccess": {"rejectedSpans": 2}})").rejected == 2);
  for (const char* whole : {"", "{}", "[]", R"({"partialSuccess": {}})", R"({"partialSuccess": 7})"})
    CHECK(read_otlp_reply(whole).rejected == 0);

  std::atomic<int> requests = 0;
  SpanExporter exporter([&](const std::string&, const std::stop_token&) {
    ++requests;
    return read_otlp_reply(R"({"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too old"}})");
  });
  exporter.post(report_of_size(5));
  std::int64_t dropped = 0;
  for (int looks = 0; dropped == 0 && looks < 6000; ++looks, std::this_thread::sleep_for(10ms))
    dropped = exporter.take_dropped();
  CHECK((dropped == 2 && requests == 1));
}

}  // namespace leakwatch
