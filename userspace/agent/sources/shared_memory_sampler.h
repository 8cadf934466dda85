#pragma once

#include "agent/executor.h"
#include "engine/run_table.h"

namespace leakwatch {

// Measures memory that is in no process: the tmpfs files and System V segments that runs create. It knows
// whose they are for as long as they stay, and publishes that as SharedMemorySampled.
class SharedMemorySampler : public Observer {
 public:
  // A container's paths mean something only below its own root. By mount namespace.
  using Roots = std::map<std::uint32_t, std::shared_ptr<Fd>>;

  SharedMemorySampler(RunTable& runs, Executor& executor, const Clock& clock);

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override;
  void on_run_judged(const Report& report) override;

  Roots roots_of(const WatchedRun& run) const;
  // Those of the run's objects that are still there. It blocks.
  static std::vector<SharedMemory> measure_left(const WatchedRun& run, const Roots& roots);

 private:
  struct RunObjects {
    unsigned uid = 0;
    bool run_ended = false;
    Roots roots;
    std::vector<SharedMemory> measured;
    std::vector<SharedMemory> fresh;
  };
  using ByRunId = std::map<std::string, RunObjects>;

  void take_measurements(ByRunId measured);
  void publish();

  RunTable& runs_;
  Executor& executor_;
  const Clock& clock_;
  ByRunId objects_;
  Roots host_roots_;
  Nanos next_at_{};
};

}  // namespace leakwatch
