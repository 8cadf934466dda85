#pragma once

#include <deque>
#include <vector>

#include "judge/incident/history_merger.h"

namespace leakwatch {

struct HeldShare {
  Holder holder;
  Bytes bytes = 0;
  std::int64_t handles = 0;
};

// The host at one moment. The point's own shares are filled in when it is recorded.
struct HostFrame {
  HostPoint point;
  std::vector<HeldShare> shares;
};

// Makes the shares add up to `used_bytes`. The earlier ones have first claim, since shared pages
// and stale readings can make too much of them; what they leave gets a row of its own.
void balance_shares(std::vector<HeldShare>& shares, Bytes used_bytes);

// Chooses what the black box keeps: a frame a second, and every frame around an event.
class TimelineBuffer {
 public:
  void add(HostFrame frame);
  void add(TestSpan test);

  // Something happened at this time, which is on the frames' clock.
  void mark_event(double time);

  // What was chosen since the last call.
  HostHistory take();

 private:
  void keep(const HostFrame& frame);

  std::deque<HostFrame> spare_;  // recent frames that were passed over
  HistoryMerger chosen_;
  std::vector<TestSpan> tests_;
  std::optional<double> kept_at_;
  std::optional<double> event_at_;
};

}  // namespace leakwatch
