#pragma once

#include "agent/agent.h"

namespace leakwatch {

// Holds the store to its size cap and its age limit.
class Housekeeping : public Duty {
 public:
  explicit Housekeeping(Agent& agent) : agent_(agent) {}

  void on_tick(Nanos now) override;
  void on_run_judged(const Report&) override { next_at_ = {}; }
  void on_settings_changed() override { next_at_ = {}; }

  Bytes store_bytes() const { return store_bytes_; }

 private:
  Agent& agent_;
  Nanos next_at_{};
  bool is_pruning_ = false;
  Bytes store_bytes_ = 0;
};

}  // namespace leakwatch
