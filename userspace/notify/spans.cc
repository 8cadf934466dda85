#include "notify/spans.h"

#include <fmt/core.h>

#include <unordered_map>

#include "codec/json.h"
#include "model/text.h"
#include "model/version.h"

namespace leakwatch {
namespace {

constexpr int kInternalSpan = 1;
constexpr int kErrorStatus = 2;

// Leaves out what is not known. OTLP spells 64-bit integers as strings.
class Attributes {
 public:
  Attributes& add(const char* key, std::string_view text) {
    if (!text.empty()) list.push_back({{"key", key}, {"value", {{"stringValue", text}}}});
    return *this;
  }
  Attributes& add(const char* key, std::optional<std::int64_t> number) {
    if (number) list.push_back({{"key", key}, {"value", {{"intValue", std::to_string(*number)}}}});
    return *this;
  }

  Json list = Json::array();
};

// Ids follow from the run, so a batch that is sent twice names the same spans.
std::uint64_t fingerprint(const Run& run, std::string_view purpose) {
  return std::hash<std::string>()(fmt::format("{} {} {} {}", purpose, run.host, run.id, run.started_at));
}

std::string span_id(const Run& run, std::size_t span) {
  return fmt::format("{:016x}", (fingerprint(run, "span") >> 1) + span + 1);
}

std::string unix_nanos(const Run& run, double seconds) {
  return std::to_string((from_seconds(run.started_at) + from_seconds(seconds)).count());
}

Json new_span(const Run& run, std::size_t span, std::string_view name, double start, double seconds) {
  return {{"traceId", fmt::format("{:016x}{:016x}", fingerprint(run, "high"), fingerprint(run, "low") | 1)},
          {"spanId", span_id(run, span)},
          {"name", name},
          {"kind", kInternalSpan},
          {"startTimeUnixNano", unix_nanos(run, start)},
          {"endTimeUnixNano", unix_nanos(run, start + seconds)}};
}

std::string_view suite_status(const Run& run) {
  if (run.verdict == Verdict::stopped || run.verdict == Verdict::died) return "aborted";
  if (!run.exit_status) return {};
  return *run.exit_status == 0 ? "success" : "failure";
}

std::string_view case_status(const Test& test) {
  if (test.outcome == "passed") return "pass";
  return test.outcome == "failed" ? "fail" : "";
}

Json span_of_run(const Run& run) {
  const Job& job = run.job;
  const bool repository_is_url = job.repository.find("://") != std::string::npos;
  Json span = new_span(run, 0, job.name.empty() ? "test run" : job.name, 0, run.seconds);
  span["attributes"] =
      Attributes()
          .add("test.suite.name", run.command)
          .add("test.suite.run.status", suite_status(run))
          .add("cicd.pipeline.task.type", "test")
          .add("cicd.pipeline.task.name", job.name)
          .add("cicd.pipeline.task.run.id", job.id)
          .add("cicd.pipeline.task.run.url.full", job.url)
          .add("cicd.worker.name", run.host)
          .add(repository_is_url ? "vcs.repository.url.full" : "vcs.repository.name", job.repository)
          .add("vcs.ref.head.name", job.branch)
          .add("vcs.ref.head.revision", job.commit)
          .add("container.id", job.container)
          .add("k8s.pod.uid", job.pod)
          .add("process.exit.code", run.exit_status)
          .add("leakwatch.run.id", run.id)
          .add("leakwatch.verdict", name_of(run.verdict))
          .add("leakwatch.peak_bytes", run.peak_bytes)
          .add("leakwatch.events_lost", run.events_lost)
          .list;
  if (run.verdict == Verdict::stopped || run.verdict == Verdict::died || run.verdict == Verdict::leaks) {
    span["status"] = {{"code", kErrorStatus}, {"message", name_of(run.verdict)}};
  }
  return span;
}

Json span_of_test(const Run& run, std::size_t number, const Test& test, const Finding* finding) {
  Json span = new_span(run, number, test.name, test.start_seconds, test.seconds);
  span["parentSpanId"] = span_id(run, test.parent ? *test.parent + 1 : 0);
  Attributes attributes;
  attributes.add("test.case.name", test.name)
      .add("test.case.result.status", case_status(test))
      .add("process.pid", test.pid)
      .add("leakwatch.peak_bytes", test.peak_bytes)
      .add("leakwatch.kept_bytes", test.kept_bytes)
      .add("leakwatch.handles_left", test.handles_left);
  if (finding != nullptr) {
    attributes.add("leakwatch.finding.kind", name_of(finding->kind))
        .add("leakwatch.finding.severity", name_of(finding->severity));
    if (finding->severity >= Severity::leak)
      span["status"] = {{"code", kErrorStatus}, {"message", finding->what}};
  }
  span["attributes"] = std::move(attributes.list);
  return span;
}

}  // namespace

std::string otlp_payload(const Report& report, std::size_t first, std::size_t last) {
  std::unordered_map<std::string_view, const Finding*> worst;
  for (const Finding& finding : report.findings) {
    for (const std::string& test : finding.tests) worst.emplace(test, &finding);
  }
  Json spans = Json::array();
  for (std::size_t number = first; number < last; ++number) {
    const Test* test = number == 0 ? nullptr : &report.tests[number - 1];
    spans.push_back(test ? span_of_test(report.run, number, *test, worst[test->name])
                         : span_of_run(report.run));
  }
  const Json resource{
      {"attributes", Attributes().add("service.name", "leakwatch").add("host.name", report.run.host).list}};
  const Json scope{{"scope", {{"name", "leakwatch"}, {"version", version()}}}, {"spans", std::move(spans)}};
  return dump(
      {{"resourceSpans", Json::array({{{"resource", resource}, {"scopeSpans", Json::array({scope})}}})}});
}

// Protobuf's JSON spells a 64-bit number as a string, and a reader must take a number too.
Attempt read_otlp_reply(std::string_view body) {
  const Json reply = parse_json(body).value_or(Json());
  const Json partial = reply.is_object() ? reply.value("partialSuccess", Json()) : Json();
  const auto text_of = [&](const char* key) {
    const Json field = partial.is_object() ? partial.value(key, Json("")) : Json("");
    return field.is_string() ? field.get<std::string>() : dump(field);
  };
  return {.why = shorten(text_of("errorMessage"), 200),
          .rejected =
              std::max<std::int64_t>(parse_integer<std::int64_t>(text_of("rejectedSpans")).value_or(0), 0)};
}

std::string otlp_traces_url(std::string url) {
  constexpr std::string_view kPath = "/v1/traces";
  const std::size_t query = std::min(url.find('?'), url.size());
  std::string base = url.substr(0, query);
  while (base.ends_with('/')) base.pop_back();
  if (!base.ends_with(kPath)) base += kPath;
  return base + url.erase(0, query);
}

}  // namespace leakwatch
