#pragma once

#include "agent/server.h"
#include "engine/census.h"

namespace leakwatch {

// Tells `leakwatch leftovers` which processes and containers are still there. A client in a container cannot
// see that for itself.
class PresenceQueries {
 public:
  PresenceQueries(Server& server, Census& census, Executor& executor);

 private:
  void answer(const Request& request);

  Server& server_;
  Census& census_;
  Executor& executor_;
};

}  // namespace leakwatch
