#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/event.h"
#include "runners/cue.h"
#include "runners/pytest.h"
#include "runners/runner.h"

namespace leakwatch {

// Turns what one process signals into cues, whichever runner it is.
class Listener {
 public:
  // `enclosing` names the test that started the process, if one did.
  std::vector<Cue> hear(const Boundary& boundary, int tid, const Program& program,
                        std::string_view enclosing);
  std::vector<Cue> hear(const Ending& ending);

  // What the process prints announces no tests.
  void ignore_output() { readers_.emplace(); }

  // Whether its runtime has said that its heap is full, since it last finished a test.
  bool is_at_heap_limit() const { return at_heap_limit_; }

 private:
  void read(const Boundary& boundary, int tid, const Program& program, std::vector<Cue>& cues);

  struct RunnerReader {
    std::string_view runner;
    std::unique_ptr<Reader> reader;
  };

  PytestVariable pytest_;
  std::optional<std::vector<RunnerReader>> readers_;  // made at its first line
  bool has_adapter_ = false;                          // its markers make the runner's own signals redundant
  bool at_heap_limit_ = false;
};

}  // namespace leakwatch
