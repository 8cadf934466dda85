#pragma once

#include "agent/agent.h"
#include "store/checkpoints.h"

namespace leakwatch {

// Saves each open run now and then, and goes on with those that a killed agent had saved.
class Resumption : public Duty {
 public:
  explicit Resumption(Agent& agent) : agent_(agent), judge_(agent.loop, "checkpoints") {}

  void on_start() override;
  void on_tick(Nanos now) override;
  Epilogue on_run_ending(WatchedRun& run) override;

 private:
  struct Progress {
    Nanos next_save_at{};
    std::shared_ptr<const Report> earlier;  // what the agent before had seen
  };

  bool resume(const Checkpoint& checkpoint);
  void save(const WatchedRun& run, const Progress& progress);
  void write(RunKey key, const std::shared_ptr<const Checkpoint>& checkpoint, Nanos began);

  Agent& agent_;
  std::map<RunKey, Progress> progress_;
  bool is_saving_ = false;
  Worker judge_;
};

}  // namespace leakwatch
