#pragma once

#include "agent/executor.h"
#include "agent/server.h"
#include "engine/live/live_readings.h"

namespace leakwatch {

// Serves `leakwatch top`. A request waits for a reading that its client has not seen, and each user gets one
// answer a tick, so a flood only slows its own user's view.
class LiveView : public Observer {
 public:
  // Each time that somebody begins to watch, readings start afresh from a copy of `blank`.
  LiveView(Server& server, const RunTable& runs, Executor& executor, Clock& clock, LiveReadings blank);

  void on_tick(Nanos now) override;
  bool is_busy() const override { return readings_.has_value(); }

 private:
  struct Waiting {
    ClientId client = 0;
    Viewer viewer;
    LiveRequest request;
    int readings_before = 0;
  };

  Result<> enqueue(const Request& request);
  void answer(const Waiting& asker);

  Server& server_;
  const RunTable& runs_;
  Executor& executor_;
  Clock& clock_;
  const LiveReadings blank_;
  std::optional<LiveReadings> readings_;
  std::map<unsigned, std::deque<Waiting>> waiting_;  // by user
  Nanos asked_at_{};
};

}  // namespace leakwatch
