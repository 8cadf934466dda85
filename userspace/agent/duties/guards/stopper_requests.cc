// Stopper: what clients may ask of it.
#include <fmt/core.h>

#include "agent/duties/guards/stopper.h"
#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"

namespace leakwatch {

Stopper::Stopper(Agent& agent) : agent_(agent), worker_(agent.loop, "stacks") {
  Server& server = agent.server;
  server.handle("stacks", [this](const Request& request) { answer_stacks(request); });
  server.handle("stop", [this, &server](const Request& request) {
    server.reply(request.client, answer_stop(request));
  });
  server.handle("watched", [this, &server](const Request& request) {
    server.reply(request.client, answer_watched(request));
  });
}

// "run" is an id, or the start of one. Another user's run is as good as absent.
Result<WatchedRun*> Stopper::run_for(const Request& request) const {
  const auto id = request.arguments.at("run").get<std::string>();
  std::vector<WatchedRun*> matches;
  std::string own;
  for (const auto& [key, run] : agent_.runs.all()) {
    const Run& description = run->state.description();
    if (!request.peer.may_control(description.uid)) continue;
    own += " " + description.id;
    if (!id.empty() && description.id.starts_with(id)) matches.push_back(run.get());
  }
  if (matches.size() == 1) return matches.front();
  return fail(
      fmt::format("you have {} live run '{}'", matches.empty() ? "no" : "more than one", shorten(id, 40)),
      own.empty() ? "only a run's owner and root may act on it" : "the live runs are" + own);
}

void Stopper::answer_stacks(const Request& request) {
  const auto run = run_for(request);
  if (!run) return agent_.server.reply(request.client, fail(run.error()));
  // A guard's dump must not wait behind a queue of these.
  if (worker_.backlog() > 0)
    return agent_.server.reply(request.client, fail("other stacks are being read", "try again"));
  save_stacks(**run, {}, [this, client = request.client](const Dump& saved) {
    agent_.server.reply(client, dump(saved.stacks));
  });
}

Result<std::string> Stopper::answer_stop(const Request& request) {
  return run_for(request).map([&](WatchedRun* run) {
    run->settings.guards.dry_run = false;  // that is for guards, not for someone who asks
    stop(*run, {.kind = FindingKind::ceiling,
                .what = fmt::format("user {} asked for the run to be stopped", request.peer.viewer.uid),
                .subject = "a request to stop",
                .advice = "`leakwatch report` shows where each thread was."});
    return run->state.description().id;
  });
}

// Which of "pids" belong to a live run.
std::string Stopper::answer_watched(const Request& request) const {
  auto pids = request.arguments.at("pids").get<std::vector<int>>();
  std::set<int> watched;
  for (const auto& [key, run] : agent_.runs.all()) {
    for (const auto& [pid, process] : run->state.processes()) watched.insert(pid);
  }
  std::erase_if(pids, [&](int pid) { return !watched.contains(pid); });
  return dump(pids);
}

}  // namespace leakwatch
