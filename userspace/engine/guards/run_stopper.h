#pragma once

#include "engine/census.h"
#include "engine/guards/runtime_stacks.h"
#include "engine/run_table.h"
#include "model/host_settings.h"
#include "model/process_control.h"

namespace leakwatch {

struct StopOrder {
  Finding reason;    // of kind ceiling or stall
  Viewer authority;  // only what they could signal and trace themselves is touched
  Focus focus;
  bool dry_run = false;           // only report it
  bool is_after_tests = false;    // no test is running, and the reason says what the run waits for
  std::optional<int> replaces;    // the index of a guard finding that warned of this
  bool takes_containers = false;  // those that the run started, even if its guards do not count them
};

// Stops a run: pauses its growth, saves its stacks, and ends its processes.
class RunStopper : public Observer {
 public:
  RunStopper(RunTable& runs, Census& census, ProcessControl& control, HostReader& reader,
             JobOutput& job_output, Clock& clock, const Machine& machine, const HostSettings& settings)
      : runs_(runs),
        census_(census),
        control_(control),
        reader_(reader),
        job_output_(job_output),
        clock_(clock),
        machine_(machine),
        settings_(settings) {}

  // Safe to call from on_event.
  void stop(const WatchedRun& run, StopOrder order);
  bool is_stopping(RunKey run) const { return stops_.contains(run); }

  // A limit that the host sets acts as the operator. One that the run chose acts as its owner.
  Viewer authority_over(const WatchedRun& run, bool limit_is_the_hosts) const;

  // Every thread's stack, within a few seconds. The run is paused while they are read, and goes on.
  void save_stacks(const WatchedRun& run, const Viewer& viewer, Then<Dump> then);

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override;

 private:
  struct Stop {
    int finding = 0;  // its index among the run's guard findings
    Viewer authority;
    Nanos began_at{};
    bool takes_containers = false;
    bool has_killed = false;
    std::optional<RuntimeStacks> runtime_stacks;  // while a process prints them
  };

  void take_dump(const WatchedRun& run, const Viewer& viewer, Focus focus, Nanos observation,
                 Then<Dump> then);
  void amend_finding(const WatchedRun& run, int index, const std::function<void(Finding&)>& change);
  void ask_runtime_then_kill(const WatchedRun& run, Focus focus);
  void kill_after(Nanos delay, RunKey key);
  void kill_processes(const WatchedRun& run);
  void escalate(const WatchedRun& run);
  std::set<Identity> members(const WatchedRun& run);

  RunTable& runs_;
  Census& census_;
  ProcessControl& control_;
  HostReader& reader_;
  JobOutput& job_output_;
  Clock& clock_;
  const Machine& machine_;
  const HostSettings& settings_;
  std::map<RunKey, Stop> stops_;
};

}  // namespace leakwatch
