#pragma once

#include <vector>

#include "model/incident.h"

namespace leakwatch {

// A stretch of the black box, complete in itself. Field names are the stored JSON's keys.
struct Recording {
  std::vector<Holder> holders;
  std::vector<HostPoint> timeline;
  std::vector<TestSpan> tests;
};

}  // namespace leakwatch
