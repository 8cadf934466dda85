#pragma once

#include "agent/live_source.h"
#include "agent/ports/alert_delivery.h"
#include "agent/ports/container_reader.h"
#include "agent/ports/history_writer.h"
#include "agent/ports/proc_reader.h"
#include "agent/ports/proc_surveyor.h"
#include "agent/ports/system.h"
#include "agent/requests/client_runs.h"
#include "agent/requests/job_reports.h"
#include "agent/requests/live_view.h"
#include "agent/requests/presence.h"
#include "agent/requests/run_control.h"
#include "agent/requests/store_queries.h"
#include "agent/service/checkpoints.h"
#include "agent/service/fleet.h"
#include "agent/service/residency.h"
#include "agent/shared_store_feed.h"
#include "agent/sources/file_watch.h"
#include "agent/sources/memory_sampler.h"
#include "agent/sources/origins.h"
#include "agent/sources/port_holders.h"
#include "agent/sources/python_uprobes.h"
#include "engine/engine.h"

namespace leakwatch {

// Wires the engine to the host, and runs the loop that feeds it events and ticks. No part is given the
// Agent: each gets what it uses through its constructor.
class Agent {
 public:
  struct Parts {
    AgentRole role = AgentRole::service;
    HostSettings settings;
    LiveSource source;
    StoreKeeper store;
    ListeningSocket socket;
    std::string settings_path;  // empty for the default
  };

  // Block SIGTERM, SIGINT and SIGHUP first: threads inherit that.
  explicit Agent(Parts parts);
  // Jobs refer to the parts, so they end first.
  ~Agent() { executor_.shut_down(); }

  void listen_also(ListeningSocket socket) { server_.listen(std::move(socket)); }

  // Until SIGTERM or SIGINT, or until its one client has gone and that client's run has ended.
  Result<> serve();

  // Null without a shared store. It has all that there is to send only once the agent is destroyed.
  std::shared_ptr<Uploader> uploader() const { return shared_store_.uploader(); }

 private:
  void subscribe_parts();
  void drain_urgent();
  void tick();
  bool has_served_its_client(Nanos now) const;
  void stop();

  const AgentRole role_;
  HostSettings settings_;
  const LiveSource source_;
  Loop loop_;
  Executor executor_{loop_};
  Server server_;
  AsyncStore store_;
  Observers observers_;

  // The engine and its ports.
  LoopClock clock_{loop_, [this] { tick(); }};
  ThisMachine machine_;
  ProcessControl& control_ = *source_.control;
  ProcReader reader_{executor_};
  ProcSurveyor surveyor_{executor_};
  ContainerReader container_reader_{executor_, source_.probes};
  RunClients clients_{server_};
  AlertDelivery alert_delivery_{executor_, settings_};
  SharedStoreFeed shared_store_{server_, executor_, store_, clock_, settings_};
  HistoryWriter history_{store_, shared_store_, clock_, machine_, settings_, role_ == AgentRole::service};
  Engine engine_{role_,
                 {clock_, machine_, source_.tracker, control_, reader_, surveyor_, clients_, alert_delivery_,
                  history_, container_reader_},
                 settings_,
                 observers_};

  // What is measured besides the probes' events.
  MemorySampler memory_sampler_{engine_.runs, executor_, clock_};
  SharedMemorySampler shared_memory_{engine_.runs, executor_, clock_};
  std::optional<Origins> origins_;  // these two need the probes
  std::optional<PythonUprobes> python_uprobes_;
  FileWatch files_{engine_.runs, executor_, clock_, store_.directory()};
  PortHolders port_holders_{engine_.runs, executor_, store_.directory()};
  RunFinisher finisher_{engine_.runs, engine_.lingering, engine_.containers, observers_,
                        clients_,     shared_memory_,    executor_,          store_,
                        clock_};

  // What clients ask for.
  Recordings recordings_{server_, clients_, executor_};
  ClientRuns client_runs_{server_,  engine_.runs, engine_.census, engine_.containers,
                          clients_, finisher_,    recordings_,    executor_,
                          store_,   clock_,       settings_};
  JobReports job_reports_{server_, engine_.runs, finisher_, executor_, clock_};
  StoreQueries store_queries_{server_, executor_, store_};
  PresenceQueries presence_{server_, engine_.census, executor_};
  RunControl run_control_{server_, engine_.runs, engine_.stopper, control_, executor_};
  LiveView live_view_{server_,
                      engine_.runs,
                      executor_,
                      clock_,
                      {engine_.runs, engine_.census, engine_.containers, engine_.memory.scopes(),
                       engine_.alerts, clock_, machine_}};

  // What a service does besides.
  Housekeeping housekeeping_{finisher_, executor_, store_, settings_};
  Residency residency_{executor_};
  Checkpoints checkpoints_{engine_.runs, observers_, engine_.census, executor_,
                           store_,       clock_,     machine_,       settings_};
  Supervision supervision_;
  Fleet fleet_{engine_.runs,  engine_.memory.scopes(), source_.tracker, store_,
               shared_store_, housekeeping_,           supervision_,    executor_,
               settings_};

  const Nanos started_at_ = clock_.now();
  Fd stop_signals_;
  bool is_drain_due_ = false;
  bool stopping_ = false;
};

}  // namespace leakwatch
