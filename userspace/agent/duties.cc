#include "agent/duties.h"

#include "agent/agent.h"
#include "agent/duties/clients/client_runs.h"
#include "agent/duties/clients/job_reports.h"
#include "agent/duties/clients/store_queries.h"
#include "agent/duties/guards/ceilings.h"
#include "agent/duties/guards/stalls.h"
#include "agent/duties/guards/stopper.h"
#include "agent/duties/live/live_view.h"
#include "agent/duties/measuring/headcount.h"
#include "agent/duties/measuring/origins.h"
#include "agent/duties/measuring/shared_memory_watch.h"
#include "agent/duties/measuring/shared_pages.h"
#include "agent/duties/pressure/limit_watch.h"
#include "agent/duties/pressure/memory_alerts.h"
#include "agent/duties/service/discovery.h"
#include "agent/duties/service/fleet.h"
#include "agent/duties/service/housekeeping.h"
#include "agent/duties/service/other_libcs.h"
#include "agent/duties/service/resumption.h"
#include "agent/duties/service/supervision.h"

namespace leakwatch {
namespace {

void add_pressure_duties(Agent& agent, std::vector<std::unique_ptr<Duty>>& duties) {
  auto memory = std::make_unique<MemoryWatch>(agent);
  auto black_box = std::make_unique<BlackBox>(agent, *memory);
  auto incidents = std::make_unique<Incidents>(agent, *memory, *black_box);
  auto alerts = std::make_unique<Alerts>(agent);
  auto memory_alerts = std::make_unique<MemoryAlerts>(agent, *memory, *incidents, *alerts);
  auto limits = std::make_unique<LimitWatch>(agent, *alerts);
  auto live_view = std::make_unique<LiveView>(agent, *memory, *alerts);
  // Within a tick: look, alert, bring the incidents up to date, and record all that.
  duties.push_back(std::move(memory));
  duties.push_back(std::move(memory_alerts));
  duties.push_back(std::move(limits));
  duties.push_back(std::move(incidents));
  duties.push_back(std::move(black_box));
  duties.push_back(std::move(alerts));
  duties.push_back(std::move(live_view));
}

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

}  // namespace

void add_duties(Agent& agent, std::vector<std::unique_ptr<Duty>>& duties) {
  duties.push_back(std::make_unique<ClientRuns>(agent));
  duties.push_back(std::make_unique<StoreQueries>(agent));
  duties.push_back(std::make_unique<JobReports>(agent));
  duties.push_back(std::make_unique<Headcount>(agent));
  duties.push_back(std::make_unique<SharedPages>(agent));
  duties.push_back(std::make_unique<SharedMemoryWatch>(agent));
  if (agent.role != AgentRole::for_one_view) {
    duties.push_back(std::make_unique<Origins>(agent));
    duties.push_back(std::make_unique<Ceilings>(agent));
    duties.push_back(std::make_unique<Stalls>(agent));
  }
  duties.push_back(std::make_unique<Stopper>(agent));
  add_pressure_duties(agent, duties);
  add_service_duties(agent, duties);
}

}  // namespace leakwatch
