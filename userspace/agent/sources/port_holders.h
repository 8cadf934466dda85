#pragma once

#include "agent/executor.h"
#include "agent/sources/last_reader.h"
#include "engine/run_table.h"

namespace leakwatch {

// Finds out who has a port that a run was refused, where the run's own events do not tell.
class PortHolders : public Observer, public LastReader {
 public:
  PortHolders(RunTable& runs, Executor& executor, std::string store_directory)
      : runs_(runs), executor_(executor), store_directory_(std::move(store_directory)) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  Reading last_reading(const WatchedRun& run) override;

 private:
  void read(const WatchedRun& run);

  RunTable& runs_;
  Executor& executor_;
  const std::string store_directory_;
  std::set<RunKey> being_read_;
};

}  // namespace leakwatch
