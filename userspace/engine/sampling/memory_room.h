#pragma once

#include "engine/pressure/memory_scopes.h"
#include "engine/run_table.h"

namespace leakwatch {

// Tells each run how much memory it has room for, so that its report can say how many workers fit.
class MemoryRoom : public Observer {
 public:
  MemoryRoom(RunTable& runs, const MemoryScopes& scopes) : runs_(runs), scopes_(scopes) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_run_ending(const WatchedRun& run) override { measured_.erase(run.key()); }

 private:
  void measure(const WatchedRun& run);

  RunTable& runs_;
  const MemoryScopes& scopes_;
  std::map<RunKey, std::map<std::string, Bytes>> measured_;  // each scope's capacity at the time
};

}  // namespace leakwatch
