#include "judge/incident/history_merger.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace leakwatch {
namespace {

constexpr double kMostRecentKeptWhole = 0.25;  // of the points

Bytes shortage_at(const HostPoint& point) { return point.swap_used_bytes - point.available_bytes; }

}  // namespace

int HistoryMerger::index_of(const Holder& holder) {
  const HolderKey key{holder.kind, holder.run.value_or(""), holder.pid.value_or(0),
                      holder.kind == HolderKind::run ? "" : holder.label};
  const auto [entry, is_new] = holders_.try_emplace(key, static_cast<int>(whole_.holders.size()));
  if (is_new) whole_.holders.push_back(holder);
  return entry->second;
}

void HistoryMerger::add(HostPoint point) {
  whole_.timeline.push_back(std::move(point));
  if (whole_.timeline.size() > kMaxPoints) thin_points();
}

void HistoryMerger::add(TestSpan test) {
  const TestKey key{test.run, test.pid, std::llround(test.time * 1e3), test.name};
  const auto [entry, is_new] = tests_.try_emplace(key, whole_.tests.size());
  if (is_new) whole_.tests.emplace_back();
  whole_.tests[entry->second] = std::move(test);
  if (whole_.tests.size() > kMaxTests) thin_tests();
}

void HistoryMerger::add(HostHistory piece, double shift, double from, double to) {
  for (HostPoint& point : piece.timeline) {
    point.time += shift;
    if (point.time < from || point.time > to) continue;
    // A piece may come from a store that someone has tampered with.
    std::erase_if(point.shares, [&](const Share& share) {
      return static_cast<std::size_t>(share.holder) >= piece.holders.size();
    });
    for (Share& share : point.shares) share.holder = index_of(piece.holders[share.holder]);
    add(std::move(point));
  }
  for (TestSpan& test : piece.tests) {
    test.time += shift;
    if (test.time + test.seconds >= from && test.time <= to) add(std::move(test));
  }
}

HostHistory HistoryMerger::finish() && {
  std::ranges::stable_sort(whole_.timeline, {}, &HostPoint::time);
  std::ranges::stable_sort(whole_.tests, {}, &TestSpan::time);
  return std::move(whole_);
}

// Of the older points, keeps the worst in each of a fixed number of equal spans.
void HistoryMerger::thin_points() {
  std::vector<HostPoint> points = std::exchange(whole_.timeline, {});
  std::ranges::stable_sort(points, {}, &HostPoint::time);
  const auto older =
      static_cast<std::size_t>(static_cast<double>(points.size()) * (1 - kMostRecentKeptWhole));
  const double start = points.front().time;
  const double span = std::max((points[older].time - start) / (kMaxPoints / 2.0), 1e-3);
  double last_slot = -1;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double slot = std::floor((points[i].time - start) / span);
    if (i >= older || slot != std::exchange(last_slot, slot)) {
      whole_.timeline.push_back(std::move(points[i]));
    } else if (shortage_at(points[i]) > shortage_at(whole_.timeline.back())) {
      whole_.timeline.back() = std::move(points[i]);
    }
  }
}

void HistoryMerger::thin_tests() {
  std::vector<TestSpan> tests = std::exchange(whole_.tests, {});
  tests_.clear();
  keep_weightiest(tests, kMaxTests / 2);
  for (TestSpan& test : tests) add(std::move(test));
}

void keep_weightiest(std::vector<TestSpan>& tests, std::size_t most) {
  if (tests.size() <= most) return;
  const auto weight = [](const TestSpan& test) {
    return std::tuple(!test.finished, test.peak_bytes / kMiB, test.seconds);
  };
  std::ranges::stable_sort(tests, std::greater{}, weight);
  tests.resize(most);
}

}  // namespace leakwatch
