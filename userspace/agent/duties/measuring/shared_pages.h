#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Measures, off the loop, what counters cannot show: the pages that a fork has copied since, and
// shared memory that several processes of a run have mapped.
class SharedPages : public Duty {
 public:
  explicit SharedPages(Agent& agent) : agent_(agent), worker_(agent.loop, "sharing") {}

  void on_tick(Nanos now) override;

  // Measures one run's shared memory out of turn. `then` is called once its state has the result.
  void measure_now(const WatchedRun& run, Loop::Task then);

 private:
  struct Subject {
    RunKey run = 0;
    int pid = 0;
    ProcessId id = 0;
    std::optional<SharingMeasured> sharing;
  };

  std::vector<Subject> subjects() const;
  void measure(std::vector<Subject> due, Loop::Task then);
  void publish(std::vector<Subject> measured);

  Agent& agent_;
  Nanos next_at_{};
  Worker worker_;
};

}  // namespace leakwatch
