#include "correlate/repeats.h"

#include <algorithm>
#include <limits>
#include <set>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxRepeats = 20'000;
constexpr std::size_t kMaxUnrepeated = 2000;
constexpr std::size_t kMaxGrowingThings = 16;

// The first repeat may set things up again, so it only gives the level that the rest start from.
constexpr int kStepsJudged = 3;

Bytes least_step(const std::vector<Bytes>& levels) {
  Bytes least = std::numeric_limits<Bytes>::max();
  for (auto level = levels.end() - kStepsJudged; level != levels.end(); ++level)
    least = std::min(least, *level - *std::prev(level));
  return least;
}

}  // namespace

std::optional<int> Repeats::begin(const std::string& test, int process) {
  if (by_number_.size() >= kMaxRepeats) return std::nullopt;
  Series& series = series_[{test, process}];
  series.numbers.push_back(static_cast<int>(by_number_.size()));
  by_number_.push_back(&series);
  return series.numbers.back();
}

int Repeats::first_judged_with(int repeat) const {
  const std::vector<int>& numbers = by_number_[repeat]->numbers;
  return numbers[std::max<std::ptrdiff_t>(std::ssize(numbers) - kStepsJudged, 0)];
}

void Repeats::end(int repeat, const End& end) {
  Series& series = *by_number_[repeat];
  if (series.numbers.back() != repeat) return;
  RepeatedTest& result = series.result;
  series.levels.push_back(end.bytes);
  series.tasks.push_back(end.tasks.value_or(0));
  result.failed = result.failed || end.failed;
  if (std::ssize(series.levels) <= kStepsJudged) return;

  result.repeats = static_cast<int>(series.levels.size());
  result.in_live_heap = end.in_live_heap;
  result.least_step_bytes = least_step(series.levels);

  std::map<std::pair<FindingKind, std::string>, std::set<int>> holders;
  for (const RepeatedThing& thing : end.things) {
    if (std::ranges::binary_search(series.numbers, thing.repeat))
      holders[{thing.kind, thing.type}].insert(thing.repeat);
  }
  result.growing.clear();
  if (least_step(series.tasks) > 0) result.growing.push_back({.kind = FindingKind::tasks});
  for (const RepeatedThing& thing : end.things) {
    const bool grows = thing.repeat == repeat && holders[{thing.kind, thing.type}].size() >= kStepsJudged;
    if (grows && result.growing.size() < kMaxGrowingThings)
      result.growing.push_back({.kind = thing.kind, .type = thing.type, .target = thing.target});
  }
}

void Repeats::note_unrepeated(const std::string& test, const std::string& reason) {
  if (reasons_.size() < kMaxUnrepeated) reasons_[test] = reason;
}

void Repeats::add_facts(Facts& facts) const {
  // Tests of two packages may share a name, and one that stays flat does not clear the other.
  for (const auto& [key, series] : series_) {
    const auto [entry, is_first] = facts.repeated.try_emplace(key.first, series.result);
    if (is_first) continue;
    RepeatedTest& all = entry->second;
    all.repeats = std::min(all.repeats, series.result.repeats);
    all.failed = all.failed || series.result.failed;
    all.least_step_bytes = std::max(all.least_step_bytes, series.result.least_step_bytes);
    std::ranges::copy(series.result.growing, std::back_inserter(all.growing));
  }
  for (const auto& [test, reason] : reasons_) facts.repeated[test].why_not = reason;
}

}  // namespace leakwatch
