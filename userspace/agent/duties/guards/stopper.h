#pragma once

#include <map>
#include <set>

#include "agent/agent.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {

// The thread that is of most interest. Its stacks come first.
struct Focus {
  int pid = 0;  // 0 for the largest process
  int tid = 0;
};

// Saves a run's stacks, and stops a run, for the other duties and for the run's owner.
class Stopper : public Duty {
 public:
  using OnDump = std::function<void(Dump)>;

  explicit Stopper(Agent& agent);

  // Every thread's stack, within a few seconds. The run is paused while they are read, and goes on.
  void save_stacks(const WatchedRun& run, Focus focus, OnDump then);

  // Stops the run's growth now, adds its stacks to `reason`, and ends all of its processes. The reason
  // must be of kind ceiling or stall. In a dry run it is only reported. Safe to call from on_event.
  void stop(WatchedRun& run, Finding reason, Focus focus = {});

  bool is_stopping(RunKey run) const { return stopping_.contains(run); }

  void on_event(const Event& event, WatchedRun* run) override;
  Epilogue on_run_ending(WatchedRun& run) override;

 private:
  struct Stop {
    std::size_t finding = 0;  // its place among the run's witnessed
    bool ended = false;
    int asked_pid = 0;  // it is printing its runtime's stacks
    const Runtime* asked_runtime = nullptr;
    std::string printed;
  };

  void take_dump(const WatchedRun& run, Focus focus, Nanos observation, OnDump then);
  std::vector<Identity> members(const WatchedRun& run);
  void signal_all(const WatchedRun& run, int signal);
  void end_processes(WatchedRun& run);

  void ask_runtime_then_end(WatchedRun& run, Focus focus);
  void hear_runtime(const Event& event, WatchedRun& run);
  void add_runtime_stacks(WatchedRun& run);

  Result<WatchedRun*> run_for(const Request& request) const;
  void answer_stacks(const Request& request);
  Result<std::string> answer_stop(const Request& request);
  std::string answer_watched(const Request& request) const;

  Agent& agent_;
  std::map<RunKey, Stop> stopping_;
  Worker worker_;
};

}  // namespace leakwatch
