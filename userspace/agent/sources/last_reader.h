#pragma once

#include <functional>

#include "engine/run/watched_run.h"

namespace leakwatch {

// A source that has something to read between a run's end and its verdict.
class LastReader {
 public:
  using Reading = std::function<std::vector<Event::What>()>;

  virtual ~LastReader() = default;

  // Called on the loop, while the run is still open. The reading is done on the executor, and may block.
  virtual Reading last_reading(const WatchedRun& run) = 0;
};

}  // namespace leakwatch
