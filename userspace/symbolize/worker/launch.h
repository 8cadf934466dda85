#pragma once

#include "symbolize/worker/messages.h"

namespace leakwatch {

struct WorkerOutcome {
  std::vector<WorkerAnswer> answers;
  std::optional<std::string> failure;  // why there are not more
};

WorkerOutcome run_worker(WorkerJob job, Nanos limit);

}  // namespace leakwatch
