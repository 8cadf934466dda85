#pragma once

#include "agent/run_finisher.h"

namespace leakwatch {

// Serves the last step of a CI job, whose runs may be live, or ended a moment ago and not yet stored.
// The reply is one report of the live ones, or empty. By then the others are in the store.
// It also answers "live_run", which `run --confirm` asks before it repeats tests, with that run's report so
// far.
class JobReports {
 public:
  JobReports(Server& server, RunTable& runs, RunFinisher& finisher, Executor& executor, Clock& clock);

 private:
  void reply_with_live_run(const Request& request);
  void reply_once_stored(ClientId client, const Viewer& viewer, const std::string& job, int tries_left);

  Server& server_;
  RunTable& runs_;
  RunFinisher& finisher_;
  Executor& executor_;
  Clock& clock_;
};

}  // namespace leakwatch
