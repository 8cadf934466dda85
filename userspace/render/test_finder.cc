#include "render/test_finder.h"

#include <algorithm>

#include "model/text.h"

namespace leakwatch {

TestFinder::TestFinder(const Timeline& timeline) : bars_(timeline.bars) {
  by_name_.reserve(bars_.size());
  for (int index = 0; index < std::ssize(bars_); ++index) {
    const Bar& bar = bars_[index];
    by_name_[printable(bar.name)].push_back(index);
    if (!bar.package.empty()) by_name_[printable(full_test_name(bar.name, bar.package))].push_back(index);
  }
}

std::span<const int> TestFinder::all_named(const std::string& name) const {
  const auto found = by_name_.find(printable(name));
  return found == by_name_.end() ? std::span<const int>() : found->second;
}

std::optional<int> TestFinder::find(const TestReference& test, std::optional<std::int64_t> micros) const {
  const std::span<const int> named = all_named(test.name);
  if (named.empty()) return std::nullopt;
  const int best = std::ranges::max(named, {}, [&](int index) {
    const Bar& bar = bars_[index];
    return std::tuple(bar.run == test.run, bar.pid == test.pid,
                      micros >= bar.start_micros && micros <= bar.end_micros, bar.blamed, !bar.finished,
                      bar.handles_left, bar.kept_bytes, bar.peak_bytes);
  });
  return test.run.empty() || bars_[best].run == test.run ? std::optional(best) : std::nullopt;
}

}  // namespace leakwatch
