#pragma once

#include <functional>

#include "agent/watched_run.h"

namespace leakwatch {

// One of the agent's jobs. Every call comes on the loop, and must not block.
class Duty {
 public:
  // Completes a run's facts just before they are judged. It runs off the loop, and may block.
  using Epilogue = std::function<void(const WatchedRun&, Facts&)>;

  virtual ~Duty() = default;

  // Once, when every duty exists and before any client can connect.
  virtual void on_start() {}

  // `run` is null for an event of no run. Otherwise its state already has the event.
  virtual void on_event(const Event& /*event*/, WatchedRun* /*run*/) {}

  // Ten times a second while a run is open or some duty is busy, else once a second.
  virtual void on_tick(Nanos /*now*/) {}
  virtual bool is_busy() const { return false; }

  virtual void on_run_begun(WatchedRun& /*run*/) {}
  // A run that was found, or taken over, learns its own settings only after it has begun.
  virtual void on_run_settled(WatchedRun& /*run*/) {}
  virtual Epilogue on_run_ending(WatchedRun& /*run*/) { return nullptr; }
  virtual void on_run_judged(const Report& /*report*/) {}

  virtual void on_settings_changed() {}

  // The agent is about to end. Work given to the archive now is still done.
  virtual void on_stop() {}
};

}  // namespace leakwatch
