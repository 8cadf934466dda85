#pragma once

#include <vector>

#include "model/incident.h"

namespace leakwatch {

// A stretch of the black box, complete in itself. Field names are the stored JSON's keys.
struct HostHistory {
  std::vector<Holder> holders;
  std::vector<HostPoint> timeline;
  std::vector<TestSpan> tests;
};

struct StoredIncident {
  Incident incident;
  double epoch = 0;  // what to add to the monotonic clock for Unix time, as it was when the incident opened
};

}  // namespace leakwatch
