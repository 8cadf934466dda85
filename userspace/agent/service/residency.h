#pragma once

#include <optional>

#include "agent/executor.h"
#include "engine/observer.h"

namespace leakwatch {

// Keeps the whole program in memory while the host is short of it, so that an alert never waits for a disk
// that is thrashing. With memory to spare, it keeps only the pages that are used.
class Residency : public Observer {
 public:
  explicit Residency(Executor& executor) : executor_(executor) {}

  void on_event(const Event& event, const WatchedRun*) override;

 private:
  Executor& executor_;
  std::optional<bool> is_short_;
};

}  // namespace leakwatch
