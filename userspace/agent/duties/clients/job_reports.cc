#include "agent/duties/clients/job_reports.h"

#include "codec/json.h"
#include "judge/compare/merge.h"
#include "render/json.h"

namespace leakwatch {
namespace {

constexpr Nanos kStoringPause = 20ms;
constexpr int kStoringTries = 750;
constexpr std::size_t kMostJobReportsWaiting = 8;  // each holds a copy of its runs

}  // namespace

JobReports::JobReports(Agent& agent) : agent_(agent), writer_(agent.loop, "jobs") {
  agent.server.handle("live_job", [this](const Request& request) {
    const auto job = request.arguments.at("job").get<std::string>();
    agent_.drain_events();
    agent_.runs.finish_ended();
    reply_once_stored(request.client, request.peer.viewer, job, kStoringTries);
  });
}

void JobReports::reply_once_stored(ClientId client, const Viewer& viewer, const std::string& job,
                                   int tries_left) {
  if (agent_.runs.is_judging() || writer_.backlog() >= kMostJobReportsWaiting) {
    if (tries_left == 0)
      return agent_.server.reply(client, fail("the agent is still storing runs", "try again"));
    return agent_.loop.after(kStoringPause,
                             [=, this] { reply_once_stored(client, viewer, job, tries_left - 1); });
  }
  std::vector<std::function<Report()>> live;
  for (const auto& [key, run] : agent_.runs.all()) {
    const Run& description = run->state.description();
    if (job.empty() || description.job.id != job || (!viewer.sees_all && viewer.uid != description.uid))
      continue;
    live.push_back(agent_.runs.snapshot(*run));
  }
  if (live.empty()) return agent_.server.reply(client, "");
  writer_.submit(
      [live = std::move(live)] {
        std::vector<Report> reports;
        reports.reserve(live.size());
        for (const auto& judge : live) reports.push_back(judge());
        return report_json(merge_reports(std::move(reports)));
      },
      [this, client](std::string json) { agent_.server.reply(client, std::move(json)); });
}

}  // namespace leakwatch
