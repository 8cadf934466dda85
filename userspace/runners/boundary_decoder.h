#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/event.h"
#include "runners/native/malloc_readings.h"
#include "runners/python/pytest_variable.h"
#include "runners/runner.h"
#include "runners/test_boundary.h"

namespace leakwatch {

// Turns what one process signals into boundaries, whichever runner it is.
class BoundaryDecoder {
 public:
  // `enclosing` names the test that started the process, if one did.
  std::vector<TestBoundary> decode(const Boundary& signal, int tid, const Program& program,
                                   std::string_view enclosing);
  std::vector<TestBoundary> decode(const Ending& ending);

  // What the process prints announces no tests.
  void ignore_output() { parsers_.emplace(); }

  // Whether its runtime has said that its heap is full, since it last finished a test.
  bool is_at_heap_limit() const { return at_heap_limit_; }

 private:
  void read(const Boundary& signal, int tid, const Program& program, std::vector<TestBoundary>& boundaries);

  struct RunnerParser {
    const Runner* runner;
    std::unique_ptr<OutputParser> parser;
    std::string package;
  };

  PytestVariable pytest_;
  MallocReadings malloc_;
  std::optional<std::vector<RunnerParser>> parsers_;  // made at its first line
  bool has_adapter_ = false;                          // its markers make the runner's own signals redundant
  bool at_heap_limit_ = false;
  std::string package_;  // as `ready` named it
};

}  // namespace leakwatch
