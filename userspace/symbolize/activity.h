#pragma once

#include <span>
#include <string>

namespace leakwatch {

// What one thread was doing when its stack was taken.
struct Activity {
  int pid = 0;
  int tid = 0;
  std::string name;
  std::string doing;  // kSpinning, "sleeping", "waiting to read…"
};

inline constexpr std::string_view kSpinning = "spinning";

// Why a test that runs on this thread makes no progress: "spinning", or "waiting for a child
// process to end, while node (pid 12) is spinning". Empty if nothing is known.
std::string explain_stall(std::span<const Activity> activities, int pid, int tid);

}  // namespace leakwatch
