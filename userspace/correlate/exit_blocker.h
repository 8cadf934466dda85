#pragma once

#include <string>
#include <vector>

#include "correlate/owner.h"
#include "model/origin.h"

namespace leakwatch {

// A thread, timer, socket or process that can keep a run from ending.
struct ExitBlocker {
  std::string type;           // "thread", "timer", "tcp listener"…
  std::string target;         // its name, address or program
  std::vector<TestId> tests;  // that left it; empty if it was made outside the tests
  OriginRef origin;
  int pid = 0;              // for a process, or a thread
  int tid = 0;              // likewise
  bool is_certain = false;  // or else its runtime may have been told not to wait for it
};

}  // namespace leakwatch
