#include "render/page_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <unordered_map>

#include "render/page_json_parts.h"
#include "render/phrases.h"
#include "render/source_links.h"

namespace leakwatch {
namespace {

constexpr std::array<std::string_view, 4> kOutcomes{"", "passed", "failed", "skipped"};

// Writes an object a member at a time: the tree of 100,000 tests' figures would be many times its text.
class ObjectText {
 public:
  void add(std::string_view key, const Json& value) { add_text(key, dump(value)); }
  void add_text(std::string_view key, std::string_view json) {
    text_.append(text_.size() == 1 ? "\"" : ",\"").append(key).append("\":").append(json);
  }
  std::string finish() { return std::move(text_ += '}'); }

 private:
  std::string text_ = "{";
};

Json chart_json(const Chart& chart) {
  const auto series_json = [](const Series& series) {
    return Json{
        {"label", series.label}, {"style", series.style}, {"group", series.group}, {"values", series.values}};
  };
  return {{"title", chart.title},
          {"measure", chart.measure},
          {"highest", chart.highest},
          {"level", chart.capacity},
          {"levelLabel", chart.capacity_label},
          {"overlaid", chart.overlaid},
          {"series", column_of(chart.series, series_json)}};
}

// A column for each figure, which takes a third of the room of a row for each test.
std::string tests_json(const std::vector<Bar>& bars, std::size_t longest_name) {
  ObjectText tests;
  const auto add = [&](std::string_view key, auto figure) { tests.add(key, column_of(bars, figure)); };
  const Json test_names = column_of(
      bars, [&](const Bar& bar) { return page_text(full_test_name(bar.name, bar.package), longest_name); });
  std::unordered_map<std::string_view, int> seen;
  tests.add("name", test_names);
  tests.add("nth", column_of(test_names,
                             [&](const Json& name) { return ++seen[name.get_ref<const std::string&>()]; }));
  add("lane", &Bar::lane);
  add("pid", &Bar::pid);
  add("start", &Bar::start_micros);
  add("length", [](const Bar& bar) { return bar.end_micros - bar.start_micros; });
  add("rise", &Bar::peak_bytes);
  add("kept", &Bar::kept_bytes);
  add("finished", [](const Bar& bar) { return bar.finished ? 1 : 0; });
  add("blamed", [](const Bar& bar) { return bar.blamed ? 1 : 0; });
  add("outcome", [](const Bar& bar) {
    return (std::ranges::find(kOutcomes, bar.outcome) - kOutcomes.begin()) % std::ssize(kOutcomes);
  });
  return tests.finish();
}

std::string figures_json(const std::vector<Test>& tests) {
  ObjectText figures;
  const auto add = [&](std::string_view key, auto figure) {
    const auto is_known = [&](const Test& test) { return std::invoke(figure, test) != 0; };
    if (std::ranges::any_of(tests, is_known)) figures.add(key, column_of(tests, figure));
  };
  add("parent", [&](const Test& test) {
    return test.parent >= 0 && test.parent < &test - tests.data() ? test.parent.value_or(0) + 1 : 0;
  });
  add("endBytes", [](const Test& test) { return test.end_bytes - test.start_bytes; });
  add("endHandles", [](const Test& test) { return test.end_handles - test.start_handles; });
  add("handlesOpened", &Test::handles_opened);
  add("handlesLeft", &Test::handles_left);
  add("threadsStarted", &Test::threads_started);
  add("threadsLeft", &Test::threads_left);
  add("processesStarted", &Test::processes_started);
  add("processesLeft", &Test::processes_left);
  add("containerPeak", &Test::container_peak_bytes);
  add("cpu", [](const Test& test) { return to_micros(test.cpu_seconds); });
  return figures.finish();
}

Json past_run_json(const HistoryEntry& entry) {
  const Run& run = entry.run;
  Json links = Json::array();
  const auto add_link = [&](const char* label, const std::string& url) {
    if (!url.empty()) links.push_back({{"label", label}, {"url", url}});
  };
  add_link("the commit", SourceLinks(run.job, run.directory).commit());
  add_link("the job", web_address(run.job.url));
  const std::string job = plain(job_of(run.job));
  return {{"id", printable(run.id)},
          {"label", printable((run.job.commit.empty() ? run.id : run.job.commit).substr(0, 7))},
          {"summary", fmt::format("Run {}, {}{}{}{}", printable(run.id), utc_date(run.started_at),
                                  job.empty() ? "" : ", ", job, entry.finished ? "" : "; it did not finish")},
          {"links", std::move(links)}};
}

void add_timeline(ObjectText& json, const PageData& data) {
  const Timeline& timeline = data.timeline;
  json.add("origin", data.is_incident ? Json(timeline.origin) : Json());
  json.add("openAt", data.open_micros);
  json.add("runs", column_of(data.runs, past_run_json));
  json.add("times", timeline.micros);
  json.add("inSteps", !data.is_incident);
  json.add("charts", column_of(timeline.charts, chart_json));
  json.add("marks", column_of(timeline.marks, [](const Mark& mark) {
             return Json{{"time", mark.micros}, {"kind", mark.kind}, {"label", mark.label}};
           }));
  json.add("groups", timeline.groups);
  json.add("groupNoun", data.is_incident ? "Run" : "Shard");
  json.add("groupsShareHost", data.is_incident);
  json.add("lanes", column_of(timeline.lanes, [](const Lane& lane) {
             return Json{{"group", lane.group}, {"pid", lane.pid}};
           }));
}

}  // namespace

std::string page_json(const PageData& data, const TestFinder& tests, std::size_t longest_name) {
  const Report none;
  const Report& report = data.report ? *data.report : none;
  const std::vector<FindingGroup> groups = group_findings(report);
  ObjectText json;
  add_timeline(json, data);
  json.add_text("tests", tests_json(data.timeline.bars, longest_name));
  json.add("outcomes", kOutcomes);
  json.add_text("figures", figures_json(report.tests));
  json.add("hasTestSamples", data.report != nullptr);
  json.add("points", test_points_json(report, data.timeline));
  json.add("leftovers", leftovers_json(report, tests));
  json.add("containers", containers_json(report, tests));
  json.add("findings", findings_json(groups, tests));
  json.add("processes", processes_json(report, tests, longest_name));
  json.add("processCount", report.processes.size());
  json.add("origins", origins_json(groups, report.run));
  return json.finish();
}

}  // namespace leakwatch
