#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Serves the last step of a CI job, whose runs may be live, or ended a moment ago and not yet stored.
// The reply is one report of the live ones, or empty. By then the others are in the store.
class JobReports : public Duty {
 public:
  explicit JobReports(Agent& agent);

 private:
  void reply_once_stored(ClientId client, const Viewer& viewer, const std::string& job, int tries_left);

  Agent& agent_;
  Worker writer_;
};

}  // namespace leakwatch
