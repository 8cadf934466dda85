#include "agent/requests/presence.h"

#include <unistd.h>

#include "codec/json.h"
#include "host/processes.h"
#include "wire/presence.h"

namespace leakwatch {

PresenceQueries::PresenceQueries(Server& server, Census& census, Executor& executor)
    : server_(server), census_(census), executor_(executor) {
  server.handle("presence", [this](const Request& request) { answer(request); });
}

// It confirms only what the client can name exactly, and so tells nobody of another user's.
void PresenceQueries::answer(const Request& request) {
  const auto asked = request.arguments.get<PresenceRequest>();
  Presence presence;
  for (const CensusRow& row : census_.rows(0s)) {
    if (row.pid == request.peer.pid) presence.own_container = row.container;
    if (asked.containers.contains(row.container)) presence.containers.insert(row.container);
    if (asked.processes.contains({row.pid, row.born_ns})) presence.pids[row.pid] = 0;
  }
  auto translate = [presence = std::move(presence), client = request.peer.pid]() mutable {
    const std::string own = pid_namespace_of(client);
    presence.is_confined =
        !presence.own_container.empty() || (!own.empty() && own != pid_namespace_of(getpid()));
    for (auto& [pid, seen_as] : presence.pids) {
      if (pid_namespace_of(pid) == own) seen_as = pid_in_own_namespace(pid).value_or(0);
    }
    return Result<std::string>(dump(presence));
  };
  executor_.submit_or(
      {JobLane::processes, request.peer.viewer.uid, request.client}, std::move(translate),
      [this, client = request.client](Result<std::string> json) { server_.reply(client, std::move(json)); },
      fail("the agent is too busy to look", "try again"));
}

}  // namespace leakwatch
