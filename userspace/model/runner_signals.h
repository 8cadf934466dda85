#pragma once

#include <string_view>
#include <vector>

namespace leakwatch {

// What the probes look out for on the runners' behalf. They compare the first eight bytes of each.
struct RunnerSignals {
  std::vector<std::string_view> phrases;    // that open a write to stdout or stderr, or are in its last line
  std::string_view opens_test_threads;      // after this phrase, each new thread of the main thread is a test
  std::vector<std::string_view> variables;  // of the environment, read at each exec
};

}  // namespace leakwatch
