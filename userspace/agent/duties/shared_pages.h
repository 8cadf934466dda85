#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Measures, off the loop, what counters cannot show: the pages that a fork has copied since, and
// shared memory that several processes of a run have mapped.
class SharedPages : public Duty {
 public:
  explicit SharedPages(Agent& agent) : agent_(agent), worker_(agent.loop, "sharing") {}

  void on_tick(Nanos now) override;

 private:
  struct Subject {
    RunKey run = 0;
    int pid = 0;
    ProcessId id = 0;
    std::optional<SharingMeasured> sharing;
  };

  std::vector<Subject> subjects() const;
  void publish(std::vector<Subject> measured);

  Agent& agent_;
  Nanos next_at_{};
  Worker worker_;
};

}  // namespace leakwatch
