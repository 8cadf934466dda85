#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Answers clients' questions about the store, showing each only what they may see.
class StoreQueries : public Duty {
 public:
  explicit StoreQueries(Agent& agent);
};

}  // namespace leakwatch
