#pragma once

#include <string>
#include <vector>

#include "judge/compare/usage.h"

namespace leakwatch {

// A figure that clearly left its level.
struct LevelShift {
  std::string_view figure;  // its JSON key
  std::int64_t before = 0;
  std::int64_t after = 0;
  bool lasted = true;  // it was not back in the next run
};

// One test in one run.
struct HistoryEntry {
  Run run;
  TestUsage usage;
  bool finished = false;
  std::vector<LevelShift> shifts;
};

// Fills in `shifts`. Entries come oldest first.
void find_level_shifts(std::vector<HistoryEntry>& entries);

}  // namespace leakwatch
