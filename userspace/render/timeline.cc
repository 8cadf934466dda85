#include "render/timeline.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

namespace leakwatch {
namespace {

// Hands out the fewest numbers such that no two overlapping spans share one. Spans come by their start.
class SpanPacker {
 public:
  int place(std::int64_t start, std::int64_t end) {
    for (; !busy_.empty() && busy_.top().first <= start; busy_.pop()) free_.push(busy_.top().second);
    if (free_.empty()) free_.push(used_++);
    const int number = free_.top();
    free_.pop();
    busy_.emplace(end, number);
    return number;
  }

 private:
  template <typename T>
  using LowestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;

  LowestFirst<std::pair<std::int64_t, int>> busy_;  // by when each comes free
  LowestFirst<int> free_;
  int used_ = 0;
};

// Tests of one process that follow one another.
using Track = std::vector<Bar*>;

std::vector<Track> tracks_by_start(std::vector<Bar>& bars) {
  Track ordered;
  for (Bar& bar : bars) ordered.push_back(&bar);
  std::ranges::stable_sort(
      ordered, {}, [](const Bar* bar) { return std::tuple(bar->start_micros, bar->pid, -bar->end_micros); });
  std::map<std::pair<int, int>, SpanPacker> processes;
  std::map<std::tuple<int, int, int>, std::size_t> indices;
  std::vector<Track> tracks;
  for (Bar* bar : ordered) {
    const int depth = processes[{bar->group, bar->pid}].place(bar->start_micros, bar->end_micros);
    const auto [entry, is_new] = indices.try_emplace({bar->group, bar->pid, depth}, tracks.size());
    if (is_new) tracks.emplace_back();
    tracks[entry->second].push_back(bar);
  }
  return tracks;
}

std::vector<std::vector<std::int64_t>> curves_of(const Timeline& timeline) {
  std::vector<std::vector<std::int64_t>> curves;
  for (const Chart& chart : timeline.charts) {
    std::vector<std::int64_t> total(timeline.micros.size());
    for (const Series& series : chart.series) {
      std::ranges::transform(total, series.values, total.begin(), std::plus());
      curves.push_back(series.values);
    }
    if (chart.series.size() > 1) curves.push_back(std::move(total));
  }
  return curves;
}

void keep_only(std::vector<std::int64_t>& values, const std::vector<bool>& kept) {
  std::size_t length = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (kept[i]) values[length++] = values[i];
  }
  values.resize(length);
}

}  // namespace

std::int64_t to_micros(double seconds) { return std::llround(std::clamp(seconds, -1e9, 1e9) * 1e6); }

std::vector<std::int64_t> moments_of(const std::vector<const std::vector<Point>*>& curves) {
  std::vector<std::int64_t> micros;
  for (const std::vector<Point>* points : curves) {
    for (const Point& point : *points) micros.push_back(to_micros(point.seconds));
  }
  std::ranges::sort(micros);
  micros.erase(std::ranges::unique(micros).begin(), micros.end());
  return micros;
}

std::vector<std::int64_t> resampled(const std::vector<Point>& points, std::int64_t Point::*figure,
                                    const std::vector<std::int64_t>& micros) {
  std::vector<std::int64_t> values;
  values.reserve(micros.size());
  auto next = points.begin();
  for (const std::int64_t moment : micros) {
    std::int64_t highest = 0;
    bool is_passed = false;
    for (; next != points.end() && to_micros(next->seconds) <= moment; ++next) {
      highest = std::max(highest, (*next).*figure);
      is_passed = true;
    }
    values.push_back(is_passed || next == points.end() ? highest : (*next).*figure);
  }
  return values;
}

std::vector<Lane> assign_lanes(std::vector<Bar>& bars) {
  std::map<std::pair<int, bool>, SpanPacker> packers;
  std::map<std::tuple<int, bool, int>, std::vector<Track>> placed;
  for (Track& track : tracks_by_start(bars)) {
    const int group = track.front()->group;
    const bool one_test = track.size() == 1;
    const int row = packers[{group, one_test}].place(track.front()->start_micros, track.back()->end_micros);
    placed[{group, one_test, row}].push_back(std::move(track));
  }
  std::vector<Lane> lanes;
  for (const auto& [place, tracks] : placed) {
    Lane lane{.group = std::get<0>(place), .pid = tracks.front().front()->pid};
    for (const Track& track : tracks) {
      if (track.front()->pid != lane.pid) lane.pid.reset();
      for (Bar* bar : track) bar->lane = static_cast<int>(lanes.size());
    }
    lanes.push_back(lane);
  }
  return lanes;
}

void thin(Timeline& timeline, std::size_t limit) {
  const std::size_t count = timeline.micros.size();
  if (count <= limit) return;
  const auto curves = curves_of(timeline);
  // Each stretch gives its first moment, and the highest and the lowest of every curve.
  const std::size_t stretch = count * (2 * curves.size() + 1) / limit + 1;
  std::vector<bool> kept(count);
  for (std::size_t first = 0; first < count; first += stretch) {
    kept[first] = true;
    for (const auto& curve : curves) {
      const auto [lowest, highest] =
          std::minmax_element(curve.begin() + first, curve.begin() + std::min(first + stretch, count));
      kept[lowest - curve.begin()] = true;
      kept[highest - curve.begin()] = true;
    }
  }
  kept.back() = true;
  keep_only(timeline.micros, kept);
  for (Chart& chart : timeline.charts) {
    for (Series& series : chart.series) keep_only(series.values, kept);
  }
}

}  // namespace leakwatch
