#pragma once

#include <string_view>
#include <vector>

#include "model/event.h"
#include "runners/cue.h"
#include "runners/pytest.h"

namespace leakwatch {

// Turns what one process signals into cues, whichever runner it is.
class Listener {
 public:
  // `enclosing` names the test that started the process, if one did.
  std::vector<Cue> hear(const Boundary& boundary, std::string_view enclosing);
  std::vector<Cue> hear(const Ending& ending);

 private:
  PytestVariable pytest_;
  bool has_adapter_ = false;  // its markers make the runner's own signals redundant
};

// Whether memory that the program holds may be garbage that its runtime has not collected yet.
bool has_collected_heap(const Program& program, std::string_view runner);

}  // namespace leakwatch
