#include "render/perfetto.h"

#include <fmt/core.h>

#include "codec/json.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// The ids are made up: real ones are reused, and one process may need several lanes.
constexpr int kCountersPid = 1;
constexpr int kFirstRunPid = 2;
constexpr int kFirstLaneTid = 1'000'000;

std::string json_string(std::string_view text) { return dump(repair_utf8(text)); }

class TraceWriter {
 public:
  void name(std::string_view what, int pid, int tid, std::string_view label) {
    add(fmt::format(R"("ph":"M","pid":{},"tid":{},"name":"{}_name","args":{{"name":{}}})", pid, tid, what,
                    json_string(label)));
  }

  void counter(const Chart& chart, const Series& series, const std::vector<std::int64_t>& micros) {
    // Two runs of one command must not fall onto one track.
    const std::string track = json_string(
        chart.series.size() == 1 ? chart.title
                                 : fmt::format("{} {}, {}", chart.title, series.style, series.label));
    for (std::size_t i = 0; i < micros.size(); ++i) {
      if (i > 0 && i + 1 < micros.size() && series.values[i] == series.values[i - 1]) continue;
      add(fmt::format(R"("ph":"C","pid":{0},"tid":{0},"ts":{1},"name":{2},"args":{{"{3}":{4}}})",
                      kCountersPid, micros[i], track, name_of(chart.measure), series.values[i]));
    }
  }

  void instant(const Mark& mark) {
    add(fmt::format(R"("ph":"i","s":"g","pid":{0},"tid":{0},"ts":{1},"cat":"{2}","name":{3})", kCountersPid,
                    mark.micros, name_of(mark.kind),
                    json_string(fmt::format("{}: {}", name_of(mark.kind), mark.label))));
  }

  void slice(const Bar& bar) {
    const std::string handles =
        bar.handles_left ? fmt::format(R"(,"handles_left":{})", *bar.handles_left) : "";
    add(fmt::format(R"("ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"cat":"test","name":{},)"
                    R"("args":{{"pid":{},"finished":{},"blamed":{},"peak_bytes":{},"kept_bytes":{}{}}})",
                    kFirstRunPid + bar.group, kFirstLaneTid + bar.lane, bar.start_micros,
                    bar.end_micros - bar.start_micros, json_string(bar.name), bar.pid, bar.finished,
                    bar.blamed, bar.peak_bytes, bar.kept_bytes, handles));
  }

  std::string finish(double origin) const {
    return fmt::format("{{\"traceEvents\":[{}\n],\"metadata\":{{\"origin_unix_seconds\":{:.6f}}}}}\n",
                       events_, origin);
  }

 private:
  void add(std::string_view fields) {
    events_.append(events_.empty() ? "\n{" : ",\n{").append(fields) += '}';
  }

  std::string events_;
};

}  // namespace

std::string perfetto_trace(const Timeline& timeline, std::string_view title) {
  TraceWriter trace;
  trace.name("process", kCountersPid, kCountersPid, title);
  for (int group = 0; group < std::ssize(timeline.groups); ++group) {
    trace.name("process", kFirstRunPid + group, kFirstRunPid + group, timeline.groups[group]);
  }
  for (int index = 0; index < std::ssize(timeline.lanes); ++index) {
    const Lane& lane = timeline.lanes[index];
    trace.name("thread", kFirstRunPid + lane.group, kFirstLaneTid + index,
               lane.pid ? fmt::format("tests in pid {}", *lane.pid) : "tests");
  }
  for (const Chart& chart : timeline.charts) {
    for (const Series& series : chart.series) trace.counter(chart, series, timeline.micros);
  }
  for (const Mark& mark : timeline.marks) trace.instant(mark);
  for (const Bar& bar : timeline.bars) trace.slice(bar);
  return trace.finish(timeline.origin);
}

}  // namespace leakwatch
