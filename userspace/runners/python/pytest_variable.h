#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "runners/test_boundary.h"

namespace leakwatch {

// Follows pytest with nothing injected. It sets PYTEST_CURRENT_TEST to "NAME (setup)", then "(call)",
// then "(teardown)", and unsets it. Tests that clear or restore the environment add false signals.
class PytestVariable {
 public:
  // `value` is empty where the variable was unset. `enclosing` names the test that started this process.
  void parse(std::string_view value, std::string_view enclosing, std::vector<TestBoundary>& boundaries);

  // A teardown that fails leaves the variable set, so a last test may be ended only by a tidy exit.
  void parse_exit(std::vector<TestBoundary>& boundaries) { end_if_tearing_down(boundaries); }

 private:
  struct Running {
    std::string name;
    bool tearing_down = false;
  };

  void end_innermost(std::vector<TestBoundary>& boundaries);
  void end_if_tearing_down(std::vector<TestBoundary>& boundaries);

  std::vector<Running> running_;  // more than one where a test runs pytest in its own process
  std::string last_ended_;
  std::unordered_set<std::size_t> seen_;  // hashes of names
};

}  // namespace leakwatch
