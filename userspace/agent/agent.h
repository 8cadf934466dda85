#pragma once

#include <memory>
#include <vector>

#include "agent/archive.h"
#include "agent/duty.h"
#include "agent/runs.h"
#include "model/host_settings.h"

namespace leakwatch {

enum class AgentRole {
  service,         // watches the host until it is told to stop
  for_one_client,  // started by a command that found no service; it ends when that one has gone
  for_one_view,    // the same for `top`: it finds runs as the service does, but only looks
};

// The engine: the parts that duties share, and the loop that feeds them events and ticks.
class Agent {
 public:
  struct Parts {
    AgentRole role = AgentRole::service;
    HostSettings settings;
    Probes& probes;
    StoreKeeper store;
    ListeningSocket socket;
    std::string settings_path;  // empty for the default
  };

  // Block SIGTERM, SIGINT and SIGHUP first: threads inherit that.
  explicit Agent(Parts parts);
  ~Agent();

  // Until SIGTERM or SIGINT, or until its one client has gone and that client's run has ended.
  Result<> serve();
  bool is_stopping() const { return stopping_; }

  void drain_events();

  // Gives runs and duties an event that the agent itself has observed.
  void publish(const Event& event);

  void tick_soon();
  void replace_settings(HostSettings fresh);

  // Every process on the host, read again if the last reading is older than `max_age`.
  const std::vector<CensusRow>& census(Nanos max_age);
  Nanos census_taken_at() const { return census_taken_at_; }

  const std::vector<std::unique_ptr<Duty>>& duties() const { return duties_; }

  // For a duty that builds on another. Null if the agent has no such duty.
  template <typename Wanted>
  Wanted* duty() const {
    for (const auto& candidate : duties_) {
      if (auto* found = dynamic_cast<Wanted*>(candidate.get())) return found;
    }
    return nullptr;
  }

  const AgentRole role;
  HostSettings settings;
  const std::string settings_path;
  Probes& probes;
  Loop loop;
  Server server;
  Archive archive;
  Runs runs;

 private:
  void schedule_tick(Nanos delay);
  void tick();
  bool has_served_its_client(Nanos now) const;
  void stop();

  Nanos started_at_;
  Fd stop_signals_;
  bool stopping_ = false;
  std::uint64_t tick_number_ = 0;
  std::vector<CensusRow> census_;
  Nanos census_taken_at_{};
  std::vector<std::unique_ptr<Duty>> duties_;
};

}  // namespace leakwatch
