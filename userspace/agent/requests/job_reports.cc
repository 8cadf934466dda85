#include "agent/requests/job_reports.h"

#include "codec/json.h"
#include "judge/compare/merge.h"
#include "judge/findings/origins.h"
#include "render/json.h"
#include "symbolize/sampled/naming.h"

namespace leakwatch {
namespace {

constexpr Nanos kStoringPause = 20ms;
constexpr Nanos kJobNamingLimit = 3s;
constexpr int kStoringTries = 3750;             // a run may first wait a minute for its containers
constexpr std::size_t kMostRepliesWaiting = 8;  // each may hold a copy of its runs

std::string report_of_live_runs(std::vector<RunEvidence> runs) {
  std::vector<Report> reports;
  for (RunEvidence& evidence : runs) {
    Report& report = reports.emplace_back(judge_evidence(std::move(evidence)));
    attach_stacks(report, name_origins(origins_to_name(report.findings), kJobNamingLimit));
  }
  return report_json(merge_reports(std::move(reports)));
}

}  // namespace

JobReports::JobReports(Server& server, RunTable& runs, RunFinisher& finisher, Executor& executor,
                       Clock& clock)
    : server_(server), runs_(runs), finisher_(finisher), executor_(executor), clock_(clock) {
  server.handle("live_job", [this](const Request& request) {
    const auto job = request.arguments.at("job").get<std::string>();
    runs_.drain();
    finisher_.finish_ended();
    reply_once_stored(request.client, request.peer.viewer, job, kStoringTries);
  });
  server.handle("live_run", [this](const Request& request) { reply_with_live_run(request); });
}

void JobReports::reply_with_live_run(const Request& request) {
  const auto id = request.arguments.at("run").get<std::string>();
  runs_.drain();
  const auto runs = runs_.allowed_for(request.peer.viewer, Action::read);
  const auto run = std::ranges::find(runs, id, [](const WatchedRun* each) { return each->description().id; });
  if (run == runs.end()) return server_.reply(request.client, fail("there is no such live run"));
  const auto busy = fail("the agent is too busy to send it", "try again");
  if (executor_.backlog(JobLane::replies) >= kMostRepliesWaiting) return server_.reply(request.client, busy);
  executor_.submit_or(
      {JobLane::replies, request.peer.viewer.uid, request.client},
      [evidence = (*run)->evidence(clock_.now())]() mutable {
        return Result<std::string>(report_json(judge_evidence(std::move(evidence))));
      },
      [this, client = request.client](Result<std::string> json) { server_.reply(client, std::move(json)); },
      busy);
}

void JobReports::reply_once_stored(ClientId client, const Viewer& viewer, const std::string& job,
                                   int tries_left) {
  if (!server_.is_connected(client)) return;
  const auto busy = fail("the agent is still storing runs", "try again");
  if (finisher_.is_finishing(viewer) ||
      executor_.backlog(JobLane::replies, viewer.uid) >= kMostRepliesWaiting) {
    if (tries_left == 0) return server_.reply(client, busy);
    return clock_.after(kStoringPause, [=, this] { reply_once_stored(client, viewer, job, tries_left - 1); });
  }

  std::vector<RunEvidence> live;
  for (const WatchedRun* run : runs_.allowed_for(viewer, Action::read)) {
    if (!job.empty() && run->description().job.id == job) live.push_back(run->evidence(clock_.now()));
  }
  if (live.empty()) return server_.reply(client, "");
  executor_.submit_or(
      {JobLane::replies, viewer.uid, client},
      [live = std::move(live)]() mutable {
        return Result<std::string>(report_of_live_runs(std::move(live)));
      },
      [this, client](Result<std::string> json) { server_.reply(client, std::move(json)); }, busy);
}

}  // namespace leakwatch
