#pragma once

#include <vector>

#include "model/access.h"
#include "model/identity.h"
#include "model/stack.h"

namespace leakwatch {

// What one thread was doing when its stack was taken.
struct Activity {
  int pid = 0;
  int tid = 0;
  std::string name;
  std::string doing;  // kSpinning, "sleeping", "waiting to read…"; empty if that could not be seen
};

inline constexpr std::string_view kSpinning = "spinning";

struct DumpRequest {
  std::vector<Identity> processes;
  Viewer viewer;        // a process that they may not trace is left out
  Nanos observation{};  // how long to watch the threads before pausing them
};

struct Dump {
  std::vector<Stack> stacks;  // in the order of the processes, Python's before native ones
  std::vector<Activity> activities;
};

}  // namespace leakwatch
