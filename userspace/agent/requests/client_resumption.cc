// ClientRuns: a client whose agent has gone comes back to the next one.
#include "agent/requests/client_runs.h"
#include "codec/json.h"
#include "engine/run/resumed.h"
#include "store/runs.h"

namespace leakwatch {

void ClientRuns::resume(const Request& request) {
  auto wanted = request.arguments.get<ResumeRequest>();
  if (const auto admitted = admit(request); !admitted)
    return server_.reply(request.client, fail(admitted.error()));

  if (const WatchedRun* run = runs_.find(wanted.ticket.run)) {
    if (!is_allowed(request.peer.viewer, Action::control, run->description().uid) ||
        clients_.client_of(run->key()))
      return server_.reply(request.client, fail("that run is not this client's"));
    clients_.attach(run->key(), request.client);
    return server_.reply(request.client, ticket_for(*run));
  }
  if (finisher_.is_finishing(request.peer.viewer))
    return server_.reply(request.client, fail("the agent is still storing runs", "try again"));

  const unsigned uid = request.peer.viewer.uid;
  store_.submit(
      [id = wanted.ticket.run, uid](Database& database) {
        return load_report(database, {uid, Role::user}, id);
      },
      [this, client = request.client, peer = request.peer, wanted](Result<Report> stored) {
        const bool is_it = stored && stored->run.id == wanted.ticket.run;
        server_.reply(client, begin_again(client, peer, wanted,
                                          is_it ? std::optional(std::move(*stored)) : std::nullopt));
      },
      {JobLane::store, uid, request.client});
}

// The run is not open: it has ended meanwhile, or its agent went before it had saved anything.
Result<std::string> ClientRuns::begin_again(ClientId client, const Peer& peer, const ResumeRequest& wanted,
                                            std::optional<Report> stored) {
  if (stored && stored->run.exit_status) return std::string(kAlreadyStored);
  if (is_stopping_ || !server_.is_connected(client) || runs_.find(wanted.ticket.run))
    return fail("the run cannot be taken up now", "try again");

  NewRun run = new_run(wanted.watch, peer);
  run.description.started_at = std::min(wanted.ticket.started_at, clock_.unix_now());
  run.root = {.pid = claim_child(peer, wanted.ticket.root_pid) ? wanted.ticket.root_pid : 0,
              .from_other_run = true};
  if (stored) run.description = stored->run;
  run.earlier = std::move(stored);
  continue_after_gap(run, clock_);

  return runs_.begin(std::move(run)).map([&](const WatchedRun* begun) {
    clients_.attach(begun->key(), client);
    return ticket_for(*begun);
  });
}

// A client may name only its own child. What discovery has found below that meanwhile is the same run.
bool ClientRuns::claim_child(const Peer& peer, int pid) {
  const auto is_the_child = [&](const CensusRow& row) {
    return row.pid == pid && row.parent_pid == peer.pid;
  };
  if (std::ranges::none_of(census_.rows(0s), is_the_child)) return false;
  std::vector<RunKey> found_below;
  for (const WatchedRun* run : runs_.allowed_for(peer.viewer, Action::control)) {
    if (!clients_.client_of(run->key()) && census_.lineage_of(run->root_pid()).contains(pid))
      found_below.push_back(run->key());
  }
  for (const RunKey key : found_below) runs_.end(key);
  return true;
}

}  // namespace leakwatch
