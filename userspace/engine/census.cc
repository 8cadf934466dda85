#include "engine/census.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace leakwatch {

const std::vector<CensusRow>& Census::rows(Nanos max_age) {
  const Nanos now = clock_.now();
  if (now - taken_at_ < max_age) return rows_;
  if (auto fresh = tracker_.census()) {
    rows_ = std::move(*fresh);
    taken_at_ = now;
  } else {
    spdlog::warn("{}", fresh.error().message);
  }
  return rows_;
}

std::set<int> Census::lineage_of(int pid) const {
  std::set<int> lineage;
  while (pid != 0 && lineage.insert(pid).second) {
    const auto row = std::ranges::find(rows_, pid, &CensusRow::pid);
    pid = row == rows_.end() ? 0 : row->parent_pid;
  }
  return lineage;
}

}  // namespace leakwatch
