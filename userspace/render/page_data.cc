#include "render/page_data.h"

#include <fmt/core.h>

#include <algorithm>

#include "codec/json.h"
#include "model/text.h"
#include "render/describe.h"

namespace leakwatch {
namespace {

constexpr std::size_t kProcessesListed = 2000;
constexpr std::size_t kOriginsDrawn = 1000;
constexpr std::size_t kFramesDrawn = 48;

std::string page_text(std::string_view text, std::size_t limit) {
  return printable(text.size() <= limit ? text : shorten(text, limit));
}

template <typename Rows, typename Figure>
Json column_of(const Rows& rows, Figure figure) {
  Json column = Json::array();
  for (const auto& row : rows) column.push_back(std::invoke(figure, row));
  return column;
}

Json chart_json(const Chart& chart) {
  const auto series_json = [](const Series& series) {
    return Json{{"label", series.label}, {"style", series.style}, {"values", series.values}};
  };
  return {{"title", chart.title},
          {"measure", chart.measure},
          {"capacity", chart.capacity},
          {"capacityLabel", chart.capacity_label},
          {"series", column_of(chart.series, series_json)}};
}

// A column for each figure, which takes a third of the room of a row for each test.
Json tests_json(const std::vector<Bar>& bars, std::size_t longest_name) {
  Json tests;
  tests["name"] = column_of(bars, [&](const Bar& bar) { return page_text(bar.name, longest_name); });
  tests["lane"] = column_of(bars, &Bar::lane);
  tests["start"] = column_of(bars, &Bar::start_micros);
  tests["length"] = column_of(bars, [](const Bar& bar) { return bar.end_micros - bar.start_micros; });
  tests["peakKib"] = column_of(bars, [](const Bar& bar) { return bar.peak_bytes / kKiB; });
  tests["keptKib"] = column_of(bars, [](const Bar& bar) { return bar.kept_bytes / kKiB; });
  tests["handlesLeft"] = column_of(bars, &Bar::handles_left);
  tests["finished"] = column_of(bars, [](const Bar& bar) { return bar.finished ? 1 : 0; });
  tests["blamed"] = column_of(bars, [](const Bar& bar) { return bar.blamed ? 1 : 0; });
  return tests;
}

// Those that did not exit come first, then the largest.
Json processes_json(std::span<const Process> processes, std::size_t longest_name) {
  std::vector<const Process*> listed;
  for (const Process& process : processes) listed.push_back(&process);
  std::ranges::stable_sort(listed, std::greater(), [](const Process* process) {
    return std::pair(process->ending.kind != EndingKind::exited, process->peak_bytes);
  });
  listed.resize(std::min(listed.size(), kProcessesListed));
  return column_of(listed, [&](const Process* process) {
    const bool renamed = !base_name(process->program).starts_with(process->title);
    return Json{
        {"pid", process->pid},
        {"command", page_text(process->command.empty() ? process->program : process->command, longest_name)},
        {"title", renamed ? page_text(process->title, longest_name) : ""},
        {"test", page_text(process->test.value_or(""), longest_name)},
        {"peakBytes", process->peak_bytes},
        {"peakHandles", process->peak_handles},
        {"ending", ending_of(*process)}};
  });
}

// The stacks that took memory, each from its finding down to its innermost frames.
Json origins_json(std::span<const Finding> findings, std::size_t longest_name) {
  Json origins = Json::array();
  for (const Finding& finding : findings) {
    for (const Stack& stack : finding.stacks) {
      if (stack.bytes.value_or(0) <= 0 || origins.size() == kOriginsDrawn) continue;
      const std::string root = finding.tests.size() == 1 ? finding.tests.front() : finding.what;
      Json frames = Json::array({{{"name", page_text(root, longest_name)}, {"place", ""}}});
      for (std::size_t depth = std::min(stack.frames.size(), kFramesDrawn); depth > 0; --depth) {
        const Frame& frame = stack.frames[depth - 1];
        const std::string place = frame.line ? fmt::format("{}:{}", frame.file, *frame.line) : frame.file;
        frames.push_back(
            {{"name", page_text(frame.function, longest_name)}, {"place", page_text(place, longest_name)}});
      }
      origins.push_back({{"bytes", *stack.bytes}, {"frames", std::move(frames)}});
    }
  }
  return origins;
}

}  // namespace

std::string page_json(const PageData& data, std::size_t longest_name) {
  const Timeline& timeline = data.timeline;
  Json json;
  json["origin"] = data.wall_clock ? Json(timeline.origin) : Json();
  json["openAt"] = data.open_micros;
  json["times"] = timeline.micros;
  json["charts"] = column_of(timeline.charts, chart_json);
  json["marks"] = column_of(timeline.marks, [](const Mark& mark) {
    return Json{{"time", mark.micros}, {"kind", mark.kind}, {"label", mark.label}};
  });
  json["groups"] = timeline.groups;
  json["lanes"] = column_of(timeline.lanes, [](const Lane& lane) {
    return Json{{"group", lane.group}, {"pid", lane.pid}};
  });
  json["tests"] = tests_json(timeline.bars, longest_name);
  json["processes"] = processes_json(data.processes, longest_name);
  json["processCount"] = data.processes.size();
  json["origins"] = origins_json(data.findings, longest_name);
  return dump(json);
}

}  // namespace leakwatch
