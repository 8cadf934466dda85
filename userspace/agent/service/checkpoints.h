#pragma once

#include "agent/run_finisher.h"
#include "engine/census.h"
#include "model/host_settings.h"
#include "store/checkpoints.h"

namespace leakwatch {

// Saves each open run now and then, and takes up those that the agent before this one had saved.
class Checkpoints : public Observer {
 public:
  Checkpoints(RunTable& runs, Observer& observers, Census& census, Executor& executor, AsyncStore& store,
              const Clock& clock, const Machine& machine, const HostSettings& settings)
      : runs_(runs),
        observers_(observers),
        census_(census),
        executor_(executor),
        store_(store),
        clock_(clock),
        machine_(machine),
        settings_(settings) {}

  // It waits for the disk, because discovery must not take these runs for new ones.
  void resume_runs();
  // For a run that this agent leaves behind: saves its report once that is stored, for the next one.
  RunFinisher::OnFinished hand_over(const WatchedRun& run);

  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override { next_save_at_.erase(run.key()); }

 private:
  bool resume(Checkpoint& checkpoint);
  void save(const WatchedRun& run);
  void write(RunKey key, Checkpoint checkpoint, Nanos began);

  RunTable& runs_;
  Observer& observers_;
  Census& census_;
  Executor& executor_;
  AsyncStore& store_;
  const Clock& clock_;
  const Machine& machine_;
  const HostSettings& settings_;
  std::map<RunKey, Nanos> next_save_at_;
  bool is_saving_ = false;
};

}  // namespace leakwatch
