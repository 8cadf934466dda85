#include "agent/requests/client_runs.h"

#include "codec/json.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "render/json.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestDescription = 2000;

}  // namespace

ClientRuns::ClientRuns(Server& server, RunTable& runs, Census& census, const ContainerWatch& containers,
                       RunClients& clients, RunFinisher& finisher, Recordings& recordings, Executor& executor,
                       AsyncStore& store, Clock& clock, const HostSettings& settings)
    : server_(server),
      runs_(runs),
      census_(census),
      containers_(containers),
      clients_(clients),
      finisher_(finisher),
      recordings_(recordings),
      executor_(executor),
      store_(store),
      clock_(clock),
      settings_(settings) {
  server.handle("watch", [this](const Request& request) { server_.reply(request.client, watch(request)); });
  server.handle("resume", [this](const Request& request) { resume(request); });
  server.handle("finish", [this](const Request& request) { finish(request); });
  server.handle("cancel", [this](const Request& request) { cancel(request); });
  server.on_disconnect([this](ClientId client) { on_disconnect(client); });
}

std::string ClientRuns::ticket_for(const WatchedRun& run) {
  return dump(RunTicket{run.description().id, run.root_pid(), run.description().started_at});
}

Result<> ClientRuns::admit(const Request& request) const {
  if (is_stopping_) return fail("the agent is stopping", "try again");
  if (clients_.run_of(request.client)) return fail("this connection has a run already");
  if (request.peer.pid == 0)
    return fail("the agent cannot see this process from its pid namespace", "run the agent in the host's");
  return {};
}

NewRun ClientRuns::new_run(const WatchRequest& wanted, const Peer& peer) const {
  NewRun run{.description = {.command = shorten(wanted.command, kLongestDescription),
                             .directory = shorten(wanted.directory, kLongestDescription),
                             .uid = peer.viewer.uid,
                             .job = wanted.job},
             .settings = under_host(settings_.run, wanted.settings),
             .root = {peer.pid, peer.viewer.uid, true},
             .is_recorded = wanted.record};
  if (containers_.table().all().empty()) return run;
  const std::vector<CensusRow>& rows = census_.rows(0s);
  if (const auto row = std::ranges::find(rows, peer.pid, &CensusRow::pid); row != rows.end())
    containers_.join_job(run.description, row->container);
  return run;
}

Result<std::string> ClientRuns::watch(const Request& request) {
  const auto wanted = request.arguments.get<WatchRequest>();
  const auto begun = admit(request).and_then([&] { return runs_.begin(new_run(wanted, request.peer)); });
  if (!begun) return fail(begun.error());
  const WatchedRun& run = **begun;
  runs_.drain();
  if (!run.root()) {
    runs_.end(run.key());
    return fail("the process that connected could not be tagged");
  }
  clients_.attach(run.key(), request.client);
  return wanted.can_resume ? ticket_for(run) : run.description().id;
}

void ClientRuns::finish(const Request& request) {
  const int exit_status = checked_value<int>(request.arguments.at("exit_status"));
  const bool with_tests = request.arguments.value("with_tests", true);
  runs_.drain();
  const WatchedRun* run = runs_.find(clients_.run_of(request.client).value_or(0));
  if (!run) return server_.reply(request.client, fail("the agent was stopped before the run ended"));
  if (!run->has_root_ended()) {
    // A job must not shed the host's ceilings by declaring itself finished. Its exit may have been lost.
    if (!has_ended(run->root_pid()))
      return server_.reply(request.client, fail("the run's command has not ended"));
    runs_.publish(*run, Exited{.ending = {EndingKind::exited}});
  }

  runs_.publish(*run, CommandEnded{exit_status});
  finisher_.release(run->key(),
                    [this, with_tests, key = run->key(), client = request.client](const auto& finished) {
                      if (finished) return reply_with_report(client, key, *finished, with_tests);
                      server_.reply(client, fail(finished.error()));
                    });
}

void ClientRuns::reply_with_report(ClientId client, RunKey key,
                                   const std::shared_ptr<const FinishedRun>& finished, bool with_tests) {
  recordings_.finish(key, finished->closing_events);
  executor_.submit_or(
      {JobLane::replies, finished->report.run.uid, client},
      [=] {
        return Result<std::string>(with_tests ? report_json(finished->report)
                                              : report_json(without_tests(finished->report)));
      },
      [this, client, key](Result<std::string> json) {
        recordings_.drop(key);
        clients_.detach(key);
        server_.reply(client, std::move(json));
      },
      fail("the agent is too busy to send it", "see `leakwatch report`"));
}

void ClientRuns::cancel(const Request& request) {
  runs_.drain();
  const WatchedRun* run = runs_.find(clients_.run_of(request.client).value_or(0));
  if (run && run->state().processes().empty()) {
    clients_.detach(run->key());
    runs_.end(run->key());
  }
  server_.reply(request.client, "");
}

// A suite outlives a client that was killed, and is watched to its end.
void ClientRuns::on_disconnect(ClientId client) {
  const auto key = clients_.run_of(client);
  if (!key) return;
  recordings_.drop(*key);
  clients_.detach(*key);
}

}  // namespace leakwatch
