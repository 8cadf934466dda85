#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Holds the store to its size cap and its age limit, and gives back the memory that runs needed.
class Housekeeping : public Duty {
 public:
  explicit Housekeeping(Agent& agent) : agent_(agent), sweeper_(agent.loop, "heap") {}

  void on_tick(Nanos now) override;
  void on_run_judged(const Report&) override;
  void on_settings_changed() override { next_at_ = {}; }

  Bytes store_bytes() const { return store_bytes_; }

 private:
  void prune();

  Agent& agent_;
  Nanos next_at_{};
  Nanos sweep_at_{};
  Nanos sweep_rest_ = 1min;
  bool is_pruning_ = false;
  Bytes store_bytes_ = 0;
  Worker sweeper_;
};

}  // namespace leakwatch
