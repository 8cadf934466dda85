#include "judge/compare/history.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr std::ptrdiff_t kRunsInLevel = 9;

std::int64_t recent_median(const std::vector<std::int64_t>& level) {
  std::vector<std::int64_t> recent(level.end() - std::min(std::ssize(level), kRunsInLevel), level.end());
  std::ranges::sort(recent);
  return recent[recent.size() / 2];
}

void find_shifts_of(const std::vector<HistoryEntry*>& entries, std::string_view name,
                    std::int64_t TestUsage::*figure, std::int64_t noise) {
  std::vector<std::int64_t> level;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const std::int64_t value = entries[i]->usage.*figure;
    const std::int64_t usual = level.empty() ? value : recent_median(level);
    if (!about_equal(value, usual, noise)) {
      const bool lasted =
          i + 1 == entries.size() || !about_equal(entries[i + 1]->usage.*figure, usual, noise);
      entries[i]->shifts.push_back({name, usual, value, lasted});
      if (!lasted) continue;
      level.clear();
    }
    level.push_back(value);
  }
}

}  // namespace

void find_level_shifts(std::vector<HistoryEntry>& entries) {
  std::vector<HistoryEntry*> all;
  std::vector<HistoryEntry*> finished;  // a test that was cut short had no chance to clean up
  for (HistoryEntry& entry : entries) {
    all.push_back(&entry);
    if (entry.finished) finished.push_back(&entry);
  }
  find_shifts_of(all, "peak_bytes", &TestUsage::peak_bytes, 2 * kTestNoise);
  find_shifts_of(finished, "kept_bytes", &TestUsage::kept_bytes, 2 * kTestNoise);
  find_shifts_of(finished, "handles_left", &TestUsage::handles_left, 0);
}

}  // namespace leakwatch
