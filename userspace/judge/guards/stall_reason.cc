#include "judge/guards/stall_reason.h"

#include <fmt/core.h>

#include <algorithm>

namespace leakwatch {

std::string explain_stall(std::span<const Activity> activities, int pid, int tid) {
  auto own = std::ranges::find(activities, tid, &Activity::tid);
  if (own == activities.end()) own = std::ranges::find(activities, pid, &Activity::pid);
  if (own == activities.end()) return {};
  if (own->doing == kSpinning || own->doing.empty()) return own->doing;

  const auto busy = std::ranges::find(activities, kSpinning, &Activity::doing);
  if (busy == activities.end()) return own->doing;
  return busy->pid == pid
             ? fmt::format("{}, while its thread {} is spinning", own->doing, busy->tid)
             : fmt::format("{}, while {} (pid {}) is spinning", own->doing, busy->name, busy->pid);
}

}  // namespace leakwatch
