#pragma once

#include "agent/requests/recordings.h"
#include "agent/run_finisher.h"
#include "engine/census.h"
#include "engine/containers/container_watch.h"
#include "model/host_settings.h"
#include "wire/watch_request.h"

namespace leakwatch {

// Serves `leakwatch run`: begins a run at the process that connected, takes it up again after a restart,
// and hands back its report.
class ClientRuns {
 public:
  ClientRuns(Server& server, RunTable& runs, Census& census, const ContainerWatch& containers,
             RunClients& clients, RunFinisher& finisher, Recordings& recordings, Executor& executor,
             AsyncStore& store, Clock& clock, const HostSettings& settings);

  // No more runs begin.
  void stop() { is_stopping_ = true; }

 private:
  static std::string ticket_for(const WatchedRun& run);
  Result<> admit(const Request& request) const;
  NewRun new_run(const WatchRequest& wanted, const Peer& peer) const;
  Result<std::string> watch(const Request& request);

  void resume(const Request& request);
  Result<std::string> begin_again(ClientId client, const Peer& peer, const ResumeRequest& wanted,
                                  std::optional<Report> stored);
  bool claim_child(const Peer& peer, int pid);

  void finish(const Request& request);
  void reply_with_report(ClientId client, RunKey key, const std::shared_ptr<const FinishedRun>& finished,
                         bool with_tests);
  void cancel(const Request& request);
  void on_disconnect(ClientId client);

  Server& server_;
  RunTable& runs_;
  Census& census_;
  const ContainerWatch& containers_;
  RunClients& clients_;
  RunFinisher& finisher_;
  Recordings& recordings_;
  Executor& executor_;
  AsyncStore& store_;
  Clock& clock_;
  const HostSettings& settings_;
  bool is_stopping_ = false;
};

}  // namespace leakwatch
