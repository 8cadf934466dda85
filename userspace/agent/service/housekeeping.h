#pragma once

#include "agent/run_finisher.h"
#include "model/host_settings.h"

namespace leakwatch {

// Holds the store to its size cap and its age limit, and gives back the memory that runs needed.
class Housekeeping : public Observer {
 public:
  Housekeeping(const RunFinisher& finisher, Executor& executor, AsyncStore& store,
               const HostSettings& settings)
      : finisher_(finisher), executor_(executor), store_(store), settings_(settings) {}

  void on_tick(Nanos now) override;
  void on_run_judged(const Report&) override;
  void on_settings_changed() override { next_at_ = {}; }

  Bytes store_bytes() const { return store_bytes_; }

 private:
  void prune();

  const RunFinisher& finisher_;
  Executor& executor_;
  AsyncStore& store_;
  const HostSettings& settings_;
  Nanos next_at_{};
  Nanos sweep_at_{};
  Nanos sweep_rest_ = 1min;
  bool is_pruning_ = false;
  Bytes store_bytes_ = 0;
};

}  // namespace leakwatch
