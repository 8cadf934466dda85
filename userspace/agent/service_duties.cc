#include "agent/duties.h"
#include "agent/duties/discovery.h"
#include "agent/duties/fleet.h"
#include "agent/duties/housekeeping.h"
#include "agent/duties/other_libcs.h"
#include "agent/duties/resumption.h"
#include "agent/duties/supervision.h"

namespace leakwatch {

void add_service_duties(Agent& agent, std::vector<std::unique_ptr<Duty>>& duties) {
  duties.push_back(std::make_unique<OtherLibcs>(agent));
  duties.push_back(std::make_unique<Housekeeping>(agent));
  if (agent.role == AgentRole::for_one_view) duties.push_back(std::make_unique<Discovery>(agent));
  if (agent.role != AgentRole::service) return;
  duties.push_back(std::make_unique<Resumption>(agent));
  duties.push_back(std::make_unique<Discovery>(agent));
  duties.push_back(std::make_unique<Supervision>(agent));
  duties.push_back(std::make_unique<Fleet>(agent));
}

}  // namespace leakwatch
