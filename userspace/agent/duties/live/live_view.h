#pragma once

#include <deque>

#include "agent/duties/live/meters.h"
#include "agent/duties/pressure/alerts.h"
#include "agent/duties/pressure/memory_watch.h"

namespace leakwatch {

// Serves `leakwatch top`. It takes readings only while somebody asks for them. A request waits for a
// reading that its client has not seen, and each user gets one answer a tick, so a flood only slows
// its own user's view.
class LiveView : public Duty {
 public:
  LiveView(Agent& agent, const MemoryWatch& memory, const Alerts& alerts);

  void on_tick(Nanos now) override;
  bool is_busy() const override { return watch_ != nullptr; }

 private:
  struct Waiting {
    ClientId client = 0;
    Viewer viewer;
    LiveRequest request;
    int readings_before = 0;
  };

  // All that exists only while somebody watches.
  struct Watch {
    std::map<unsigned, std::deque<Waiting>> waiting;  // by user
    Nanos asked_at{};
    Nanos read_at{};
    int readings = 0;
    RowTrends trends;
    ProcessMeters meters;
    Trend used_bytes;
    Trend outside_bytes;
    LiveSnapshot latest;
  };

  Result<> enqueue(const Request& request);
  void take_reading(Nanos now);
  HostNow describe_host() const;
  std::vector<ProcessNow> processes_outside(const Viewer& viewer);
  const RunState* run_in_focus(const Waiting& asker) const;
  void answer(const Waiting& asker);

  Agent& agent_;
  const MemoryWatch& memory_;
  const Alerts& alerts_;
  std::unique_ptr<Watch> watch_;
  Worker handle_counter_;
};

}  // namespace leakwatch
