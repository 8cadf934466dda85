#pragma once

#include <memory>
#include <vector>

#include "agent/duty.h"

namespace leakwatch {

class Agent;

// Everything that the agent does, in the order in which each duty hears of an event.
void add_duties(Agent& agent, std::vector<std::unique_ptr<Duty>>& duties);

}  // namespace leakwatch
