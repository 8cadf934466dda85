#pragma once

#include "engine/run/watched_run.h"
#include "model/waits.h"

// Tells a run that hangs after its tests from one that is still at work. docs/hangs.md has the rules.
namespace leakwatch {

// What a run is waiting for.
struct ExitWait {
  enum class Kind {
    threads,
    event_loop,
    children,
    pipe,        // that a process of the run reads
    job_output,  // the command has ended, and the reader is outside the run
    unexplained,
  };

  Kind kind = Kind::unexplained;
  int pid = 0;  // of the process that waits; 0 for job_output
  std::vector<ExitBlocker> blockers;
};

// Whether it has finished a test, and is running none.
bool is_after_tests(const RunState& state);

// A process that began after the last test, and that no test left, is a teardown or the job's next command.
bool is_later_step(const RunState& state, const LiveProcess& process);

// Those whose waits the functions below need, the most important first.
std::vector<int> pids_to_inspect(const WatchedRun& run);

// Whether it used a CPU or a disk between two readings. What its tests left behind does not count.
bool has_worked(const WatchedRun& run, const WaitsByPid& before, const WaitsByPid& after, Nanos elapsed);

// Whether a test process was caught in a short wake-up, so that this reading does not show what it waits for.
bool is_inconclusive(const WatchedRun& run, const WaitsByPid& waits);

// For a run that is idle. Absent if nothing of its tests is left for it to wait for.
std::optional<ExitWait> find_exit_wait(const WatchedRun& run, const WaitsByPid& waits);

// For a run whose command has ended: the processes that keep the command's output open.
std::optional<ExitWait> find_output_holders(const WatchedRun& run, const WaitsByPid& waits,
                                            const std::set<PipeId>& output);

}  // namespace leakwatch
