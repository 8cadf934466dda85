#pragma once

#include "engine/ports.h"
#include "model/source.h"

namespace leakwatch {

// Every process on the host. Several parts need that each second, and share one reading.
class Census {
 public:
  Census(ProcessTracker& tracker, const Clock& clock) : tracker_(tracker), clock_(clock) {}

  // Read again if the last reading is older than `max_age`.
  const std::vector<CensusRow>& rows(Nanos max_age);
  Nanos taken_at() const { return taken_at_; }

  // The process and its ancestors, as of the last reading.
  std::set<int> lineage_of(int pid) const;

 private:
  ProcessTracker& tracker_;
  const Clock& clock_;
  std::vector<CensusRow> rows_;
  Nanos taken_at_{};
};

}  // namespace leakwatch
