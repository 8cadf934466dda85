#pragma once

#include "engine/census.h"
#include "engine/run_table.h"

namespace leakwatch {

// Once a second, holds runs against the host's process list. That gives tests the CPU time and faults of
// children that are still running, and finds the processes whose exit was lost.
class UsageSampler : public Observer {
 public:
  UsageSampler(RunTable& runs, Census& census, const ProcessTracker& tracker)
      : runs_(runs), census_(census), tracker_(tracker) {}

  void on_tick(Nanos now) override;

 private:
  void end_vanished(const WatchedRun& run, Nanos now);

  RunTable& runs_;
  Census& census_;
  const ProcessTracker& tracker_;
  Nanos next_at_{};
};

}  // namespace leakwatch
