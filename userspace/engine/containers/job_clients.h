#pragma once

#include "engine/containers/container_table.h"
#include "engine/discovery/surveyor.h"
#include "model/source.h"

namespace leakwatch {

// The `docker` and `podman` commands that jobs give outside any run. Their requests are heard through a hook
// that every process on the host pays a little for, so it is attached only while such a command is at work.
class JobClients {
 public:
  JobClients(const ProcessTracker& tracker, Surveyor& surveyor, ContainerHost& host)
      : tracker_(tracker), surveyor_(surveyor), host_(host) {}

  void on_executed(const Event& event, const Executed& executed);
  // Null for any other process.
  RequesterRef find(int pid) const;
  // It has made a request. `docker run` makes no more, and may then stay for hours.
  void on_request(int pid, Nanos now);
  void on_tick(Nanos now);

 private:
  struct Client {
    std::shared_ptr<Requester> requester;
    Nanos heard_until{};
    bool may_ask_again = false;
  };

  const ProcessTracker& tracker_;
  Surveyor& surveyor_;
  ContainerHost& host_;
  std::map<int, Client> clients_;  // by pid
  std::optional<Nanos> listening_until_;
};

}  // namespace leakwatch
