#pragma once

#include "engine/guards/exit_wait.h"
#include "engine/guards/run_stopper.h"

namespace leakwatch {

// Says what a run waits for when it hangs after its last test, and stops it at its linger limit.
class Lingering : public Observer {
 public:
  static constexpr Nanos kNoticeAfter = 30s;
  // An idle test process with nothing to blame may be waiting in a teardown, and is given this many limits.
  static constexpr int kLimitsForUnexplained = 10;

  Lingering(RunTable& runs, RunStopper& stopper, HostReader& reader, JobOutput& job_output,
            const Clock& clock, const HostSettings& settings)
      : runs_(runs),
        stopper_(stopper),
        reader_(reader),
        job_output_(job_output),
        clock_(clock),
        settings_(settings) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override { watches_.erase(run.key()); }

  // For a run that is about to be judged, though some of its processes are still there. Call it until it
  // returns true: they may hold the job's output open.
  bool may_finish(const WatchedRun& run);
  // Whether that may go on for as long as the run's linger limit.
  bool is_waiting_for_output(const WatchedRun& run) const;

 private:
  struct Watch {
    std::set<PipeId> output;  // the command's

    std::optional<double> last_test_seconds;  // the rest is of the time since that test ended
    Nanos idle_since{};
    Nanos explained_since{};
    WaitsByPid reading;
    Nanos read_at{};
    bool is_reading = false;
    std::optional<int> finding;  // its index among the run's guard findings
    bool has_breached = false;

    std::optional<Nanos> ended_at;  // when may_finish was first called
    std::optional<bool> is_output_held;
    Nanos next_reminder_at{};
  };
  using OnReading = void (Lingering::*)(const WatchedRun&, Watch&, const WaitsByPid&);

  void restart(const WatchedRun& run, Watch& watch);
  void read(const WatchedRun& run, Watch& watch, OnReading then);
  void on_idle_reading(const WatchedRun& run, Watch& watch, const WaitsByPid& waits);
  void on_final_reading(const WatchedRun& run, Watch& watch, const WaitsByPid& waits);
  void report(const WatchedRun& run, Watch& watch, Finding finding);
  void stop(const WatchedRun& run, Watch& watch, const ExitWait& wait, Finding finding);
  void excuse(const WatchedRun& run, Watch& watch, std::string why);

  RunTable& runs_;
  RunStopper& stopper_;
  HostReader& reader_;
  JobOutput& job_output_;
  const Clock& clock_;
  const HostSettings& settings_;
  std::map<RunKey, Watch> watches_;
};

}  // namespace leakwatch
