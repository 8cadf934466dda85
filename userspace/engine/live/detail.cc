#include "engine/live/detail.h"

#include <algorithm>

#include "correlate/timeline.h"
#include "engine/live/survey.h"

namespace leakwatch {
namespace {

constexpr std::size_t kDetailRows = 50;
constexpr std::size_t kDetailPoints = 240;
constexpr int kMostHandlesExamined = 5000;

template <typename Entry, typename Order>
void keep_first_rows(std::vector<Entry>& rows, Order order) {
  std::ranges::stable_sort(rows, order);
  rows.resize(std::min(rows.size(), kDetailRows));
}

std::vector<Point> timeline_of_run(const RunState& state, Nanos now) {
  PeakTimeline thinned(kDetailPoints);
  for (const Point& point : state.timeline().points()) thinned.add(point);
  std::vector<Point> points = thinned.points();
  points.push_back({state.seconds_at(now), state.memory_bytes(), state.handles()});
  return points;
}

std::vector<Point> timeline_of_test(const RunState& state, const TestNow& now) {
  const Test& test = state.tests()[now.index];
  std::vector<Point> points{{}};
  for (const Point& point : state.tests().timeline_of(now.index)) {
    points.push_back({point.seconds - test.start_seconds, point.bytes - test.start_bytes,
                      point.handles - test.start_handles});
  }
  points.push_back({std::max(now.seconds, points.back().seconds), now.bytes, now.handles.value_or(0)});
  return points;
}

std::vector<KeptNow> kept_by_finished_tests(const RunState& state,
                                            const std::vector<const LiveProcess*>& processes) {
  std::map<TestId, KeptNow> by_test;
  int examined = 0;
  for (const LiveProcess* process : processes) {
    for (const auto& [id, bytes] : state.holdings(*process, kMiB)) by_test[id].bytes += bytes;
    if (!process->host) continue;
    for (const auto& [fd, entry] : process->host->handles().held()) {
      if (++examined > kMostHandlesExamined) break;
      if (entry.owner.kind == Owner::Kind::test) ++by_test[entry.owner.index].handles;
    }
  }
  std::vector<std::pair<TestId, KeptNow>> ranked;
  for (const auto& entry : by_test) {
    if (!state.tests().is_running(entry.first)) ranked.emplace_back(entry);
  }
  keep_first_rows(ranked, [](const auto& a, const auto& b) {
    return std::tie(a.second.bytes, a.second.handles) > std::tie(b.second.bytes, b.second.handles);
  });
  std::vector<KeptNow> kept;
  kept.reserve(ranked.size());
  for (const auto& [id, held] : ranked) kept.push_back({state.tests()[id].name, held.bytes, held.handles});
  return kept;
}

}  // namespace

std::vector<const LiveProcess*> processes_in_focus(const RunState& state, const LiveFocus& focus) {
  std::vector<const LiveProcess*> chosen;
  for (const auto& [pid, process] : state.processes()) {
    if (!focus.test || pid == state.tests()[*focus.test].pid || process.owner == Owner::test(*focus.test))
      chosen.push_back(&process);
  }
  std::ranges::sort(chosen, {}, [](const LiveProcess* process) {
    return std::pair(-process->footprint.handles(), process->record.pid);
  });
  return chosen;
}

std::optional<FocusDetail> take_detail(const RunState& state, const LiveFocus& focus,
                                       const ProcessMeters& meters, Nanos now) {
  FocusDetail detail{focus};
  if (focus.test) {
    if (*focus.test < 0 || *focus.test >= std::ssize(state.tests().all())) return std::nullopt;
    detail.test = describe_test(state, *focus.test, now);
    detail.test_ended = !state.tests().is_running(*focus.test);
  }
  detail.timeline = detail.test ? timeline_of_test(state, *detail.test) : timeline_of_run(state, now);

  const auto processes = processes_in_focus(state, focus);
  detail.kept = kept_by_finished_tests(state, processes);
  for (const LiveProcess* process : processes) detail.processes.push_back(describe_process(*process, meters));
  keep_first_rows(detail.processes, is_more_pressing);
  return detail;
}

}  // namespace leakwatch
