#pragma once

#include <map>
#include <memory>

#include "agent/watched_run.h"
#include "agent/worker.h"
#include "kernel/probes.h"

namespace leakwatch {

class Agent;

struct NewRun {
  Run description;       // the agent adds the id, the host and the time, where they are missing
  RunSettings settings;  // what the project and flags ask for, before the host has its say
  Adoption root;
  RunKey key = 0;                // set only where the probes began the run
  std::optional<Nanos> started;  // if that was not just now
};

// The runs that are being watched, from their first process to their stored report.
class Runs {
 public:
  using OnReport = std::function<void(std::shared_ptr<const Report>)>;

  explicit Runs(Agent& agent);

  Result<WatchedRun*> begin(NewRun wanted);

  // The run is gone from all() at once. It is judged and stored off the loop, and then `on_report`
  // is called. Do not call these two from Duty::on_event; post them to the loop.
  void finish(RunKey key, OnReport on_report = nullptr);
  void discard(RunKey key);

  // Gives an event to its run, and returns that.
  WatchedRun* apply(const Event& event);

  // Finishes the runs whose first process has ended, and that no client is waiting for.
  void finish_ended();

  // Copies the run's facts as they stand. Call the result once, off the loop, to judge them.
  std::function<Report()> snapshot(const WatchedRun& run) const;

  // Says something on the stderr of the `leakwatch run` that waits for the run, if there is one.
  void tell(const WatchedRun& run, std::string_view line) const;

  WatchedRun* find(RunKey key);
  WatchedRun* find_by_client(ClientId client);
  const std::map<RunKey, std::shared_ptr<WatchedRun>>& all() const { return open_; }
  bool is_judging() const { return being_judged_ > 0; }
  bool is_idle() const { return open_.empty() && being_judged_ == 0; }

 private:
  void store(const std::shared_ptr<const Report>& report, std::optional<ClientId> client, OnReport on_report);
  void note_departure(const Event& adoption);

  Agent& agent_;
  std::map<RunKey, std::shared_ptr<WatchedRun>> open_;
  RunKey next_key_ = 1;
  int being_judged_ = 0;
  Worker judge_;
};

}  // namespace leakwatch
