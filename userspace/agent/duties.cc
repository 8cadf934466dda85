#include "agent/duties.h"

#include "agent/agent.h"
#include "agent/duties/client_runs.h"
#include "agent/duties/headcount.h"
#include "agent/duties/shared_pages.h"
#include "agent/duties/store_queries.h"

namespace leakwatch {

void add_duties(Agent& agent, std::vector<std::unique_ptr<Duty>>& duties) {
  duties.push_back(std::make_unique<ClientRuns>(agent));
  duties.push_back(std::make_unique<StoreQueries>(agent));
  duties.push_back(std::make_unique<Headcount>(agent));
  duties.push_back(std::make_unique<SharedPages>(agent));
}

}  // namespace leakwatch
