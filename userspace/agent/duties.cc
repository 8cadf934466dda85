#include "agent/duties.h"

#include "agent/agent.h"
#include "agent/duties/ceilings.h"
#include "agent/duties/client_runs.h"
#include "agent/duties/headcount.h"
#include "agent/duties/job_reports.h"
#include "agent/duties/shared_pages.h"
#include "agent/duties/stalls.h"
#include "agent/duties/stopper.h"
#include "agent/duties/store_queries.h"

namespace leakwatch {

void add_duties(Agent& agent, std::vector<std::unique_ptr<Duty>>& duties) {
  duties.push_back(std::make_unique<ClientRuns>(agent));
  duties.push_back(std::make_unique<StoreQueries>(agent));
  duties.push_back(std::make_unique<JobReports>(agent));
  duties.push_back(std::make_unique<Headcount>(agent));
  duties.push_back(std::make_unique<SharedPages>(agent));
  duties.push_back(std::make_unique<Ceilings>(agent));
  duties.push_back(std::make_unique<Stalls>(agent));
  duties.push_back(std::make_unique<Stopper>(agent));
}

}  // namespace leakwatch
