#pragma once

#include <algorithm>
#include <vector>

namespace leakwatch {

// A long list travels in several events, so that no line of a recording is large.
template <typename Item, typename Take>
void for_each_batch(const std::vector<Item>& items, Take take) {
  constexpr std::ptrdiff_t kBatch = 1000;
  for (auto first = items.begin(); first != items.end();) {
    const auto last = first + std::min(kBatch, items.end() - first);
    take(std::vector<Item>(first, last));
    first = last;
  }
}

}  // namespace leakwatch
