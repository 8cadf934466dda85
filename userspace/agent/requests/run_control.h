#pragma once

#include "agent/executor.h"
#include "agent/server.h"
#include "engine/guards/run_stopper.h"

namespace leakwatch {

// Serves `leakwatch stacks` and `stop`, and tells `leftovers` which processes are in a live run.
class RunControl {
 public:
  RunControl(Server& server, RunTable& runs, RunStopper& stopper, ProcessControl& control,
             const Executor& executor);

 private:
  Result<const WatchedRun*> run_for(const Request& request) const;
  void answer_stacks(const Request& request);
  Result<std::string> answer_stop(const Request& request);
  std::string answer_watched(const Request& request) const;

  Server& server_;
  RunTable& runs_;
  RunStopper& stopper_;
  ProcessControl& control_;
  const Executor& executor_;
};

}  // namespace leakwatch
