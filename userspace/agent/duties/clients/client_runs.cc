#include "agent/duties/clients/client_runs.h"

#include "codec/json.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "render/json.h"
#include "wire/watch_request.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestDescription = 2000;

}  // namespace

ClientRuns::ClientRuns(Agent& agent) : agent_(agent), writer_(agent.loop, "reports") {
  agent.server.handle(
      "watch", [this](const Request& request) { agent_.server.reply(request.client, watch(request)); });
  agent.server.handle("finish", [this](const Request& request) { finish(request); });
  agent.server.handle("cancel", [this](const Request& request) { cancel(request); });
  // A suite outlives a client that was killed, and is watched to its end.
  agent.server.on_disconnect([this](ClientId client) {
    if (WatchedRun* run = agent_.runs.find_by_client(client)) run->client.reset();
    if (agent_.role != AgentRole::service) agent_.tick_soon();
  });
}

Result<std::string> ClientRuns::watch(const Request& request) {
  if (agent_.runs.find_by_client(request.client)) return fail("this connection has a run already");
  if (request.peer.pid == 0) {
    return fail("the agent cannot see this process from its pid namespace", "run the agent in the host's");
  }
  auto wanted = request.arguments.get<WatchRequest>();
  const unsigned uid = request.peer.viewer.uid;
  const auto run =
      agent_.runs.begin({.description = {.command = shorten(wanted.command, kLongestDescription),
                                         .directory = shorten(wanted.directory, kLongestDescription),
                                         .uid = uid,
                                         .job = std::move(wanted.job)},
                         .settings = std::move(wanted.settings),
                         .root = {request.peer.pid, uid, true}});
  if (!run) return fail(run.error());

  agent_.drain_events();
  if (!(*run)->state.find_process(request.peer.pid)) {
    agent_.runs.discard((*run)->key);
    return fail("the process that connected could not be tagged");
  }
  (*run)->client = request.client;
  agent_.server.keep(request.client);
  return (*run)->state.description().id;
}

void ClientRuns::finish(const Request& request) {
  WatchedRun* run = agent_.runs.find_by_client(request.client);
  if (!run) return agent_.server.reply(request.client, fail("the agent was stopped before the run ended"));
  agent_.drain_events();
  // A job must not shed the host's ceilings by declaring itself finished. Its exit may have been lost.
  if (!run->root_ended_at && !has_ended(run->root_pid)) {
    return agent_.server.reply(request.client, fail("the run's command has not ended"));
  }
  run->state.description().exit_status = request.arguments.at("exit_status").get<int>();
  const bool with_tests = request.arguments.value("with_tests", true);
  agent_.runs.finish(run->key, [this, with_tests, client = request.client](const auto& report) {
    writer_.submit([=] { return with_tests ? report_json(*report) : report_json(without_tests(*report)); },
                   [this, client](std::string json) { agent_.server.reply(client, std::move(json)); });
  });
}

void ClientRuns::cancel(const Request& request) {
  agent_.drain_events();
  const WatchedRun* run = agent_.runs.find_by_client(request.client);
  if (run && run->state.processes().empty()) agent_.runs.discard(run->key);
  agent_.server.reply(request.client, "");
}

}  // namespace leakwatch
