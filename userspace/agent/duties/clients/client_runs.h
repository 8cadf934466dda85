#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Serves `leakwatch run`: begins a run at the process that connected, and hands back its report.
class ClientRuns : public Duty {
 public:
  explicit ClientRuns(Agent& agent);

 private:
  Result<std::string> watch(const Request& request);
  void finish(const Request& request);
  void cancel(const Request& request);

  Agent& agent_;
  Worker writer_;  // the JSON of 100,000 tests takes too long for the loop
};

}  // namespace leakwatch
