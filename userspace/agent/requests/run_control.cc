#include "agent/requests/run_control.h"

#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"

namespace leakwatch {

RunControl::RunControl(Server& server, RunTable& runs, RunStopper& stopper, ProcessControl& control,
                       const Executor& executor)
    : server_(server), runs_(runs), stopper_(stopper), control_(control), executor_(executor) {
  server.handle("stacks", [this](const Request& request) { answer_stacks(request); });
  server.handle("stop",
                [this](const Request& request) { server_.reply(request.client, answer_stop(request)); });
  server.handle("watched",
                [this](const Request& request) { server_.reply(request.client, answer_watched(request)); });
}

// "run" is an id, or the start of one. Another user's run is as good as absent.
Result<const WatchedRun*> RunControl::run_for(const Request& request) const {
  runs_.drain();  // a process that has just begun is the run's too
  const auto id = request.arguments.at("run").get<std::string>();
  std::vector<const WatchedRun*> matches;
  std::string own;
  for (const WatchedRun* run : runs_.allowed_for(request.peer.viewer, Action::control)) {
    own += " " + run->description().id;
    if (!id.empty() && run->description().id.starts_with(id)) matches.push_back(run);
  }
  if (matches.size() == 1) return matches.front();
  return fail(
      fmt::format("you have {} live run '{}'", matches.empty() ? "no" : "more than one", shorten(id, 40)),
      own.empty() ? "only a run's owner and root may act on it" : "the live runs are" + own);
}

void RunControl::answer_stacks(const Request& request) {
  const auto run = run_for(request);
  if (!run) return server_.reply(request.client, fail(run.error()));
  // The dump of this user's own guard must not wait behind a queue of these.
  if (executor_.backlog(JobLane::stacks, request.peer.viewer.uid) > 0)
    return server_.reply(request.client, fail("other stacks are being read", "try again"));
  stopper_.save_stacks(**run, request.peer.viewer, [this, client = request.client](const Dump& saved) {
    server_.reply(client, dump(saved.stacks));
  });
}

Result<std::string> RunControl::answer_stop(const Request& request) {
  const Viewer& viewer = request.peer.viewer;
  return run_for(request).and_then([&](const WatchedRun* run) -> Result<std::string> {
    if (const auto root = run->root(); root && control_.send(*root, 0, viewer) == SignalOutcome::denied)
      return fail(fmt::format("the run's command (pid {}) has become another user's", root->pid),
                  "stop it as root");
    stopper_.stop(*run, {{.kind = FindingKind::ceiling,
                          .what = fmt::format("user {} asked for the run to be stopped", viewer.uid),
                          .subject = "a request to stop",
                          .advice = "`leakwatch report` shows where each thread was."},
                         viewer});
    return run->description().id;
  });
}

// Which of "pids" belong to a live run that the client may read.
std::string RunControl::answer_watched(const Request& request) const {
  std::vector<int> pids;
  std::ranges::transform(request.arguments.at("pids"), std::back_inserter(pids), checked_value<int>);
  runs_.drain();
  std::set<int> watched;
  for (const WatchedRun* run : runs_.allowed_for(request.peer.viewer, Action::read)) {
    for (const auto& [pid, process] : run->state().processes()) watched.insert(pid);
  }
  std::erase_if(pids, [&](int pid) { return !watched.contains(pid); });
  return dump(pids);
}

}  // namespace leakwatch
