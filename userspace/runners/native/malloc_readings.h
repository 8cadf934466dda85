#pragma once

#include <optional>

#include "model/event.h"
#include "runners/test_boundary.h"

namespace leakwatch {

// Gives a native process's boundaries the heap readings that an adapter would, from what the probes saw.
class MallocReadings {
 public:
  void add_to(TestBoundary& boundary, const Boundary& signal);

 private:
  std::optional<HeapReading> reading_of(const MallocHeap& heap);

  bool has_begun_ = false;
  std::optional<HeapReading> last_;
};

}  // namespace leakwatch
