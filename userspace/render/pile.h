#pragma once

#include <string>
#include <vector>

#include "model/units.h"

namespace leakwatch {

// Something that a finished run left, and that is still on the host.
struct PiledThing {
  double run_started_at = 0;  // Unix seconds, which also tell the runs apart
  std::string source;         // the test that left it, or else the thing's own name
  Bytes bytes = 0;
};

// How leftovers have added up from run to run. Empty unless three runs or more have left some.
std::string pile_trend(std::vector<PiledThing> things);

}  // namespace leakwatch
