#pragma once

#include "agent/server.h"
#include "engine/ports.h"

namespace leakwatch {

// Which `leakwatch run` waits for which run.
class RunClients : public JobOutput {
 public:
  explicit RunClients(Server& server) : server_(server) {}

  void attach(RunKey run, ClientId client) {
    clients_[run] = client;
    server_.keep(client);
  }
  void detach(RunKey run) { clients_.erase(run); }

  std::optional<ClientId> client_of(RunKey run) const {
    const auto found = clients_.find(run);
    return found == clients_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<RunKey> run_of(ClientId client) const {
    const auto found = std::ranges::find(clients_, client, &decltype(clients_)::value_type::second);
    return found == clients_.end() ? std::nullopt : std::optional(found->first);
  }

  void tell(RunKey run, std::string_view line) override {
    if (const auto client = client_of(run)) server_.notice(*client, line);
  }

 private:
  Server& server_;
  std::map<RunKey, ClientId> clients_;
};

}  // namespace leakwatch
