#include "judge/incident/timeline_buffer.h"

#include <algorithm>
#include <utility>

namespace leakwatch {
namespace {

constexpr double kCoarseSeconds = 0.85;  // so that a late sample does not stretch the gap past a second
constexpr double kFineBeforeSeconds = 30;
constexpr double kFineAfterSeconds = 60;
constexpr std::size_t kMaxTestsPerTake = 256;

}  // namespace

void balance_shares(std::vector<HeldShare>& shares, Bytes used_bytes) {
  Bytes left = std::max<Bytes>(0, used_bytes);
  for (HeldShare& share : shares) {
    share.bytes = std::clamp<Bytes>(share.bytes, 0, left);
    left -= share.bytes;
  }
  shares.push_back({{.kind = HolderKind::rest, .label = "tmpfs, reserves and the rest"}, left});
}

void TimelineBuffer::add(HostFrame frame) {
  const double time = frame.point.time;
  while (!spare_.empty() && time - spare_.front().point.time > kFineBeforeSeconds) spare_.pop_front();
  const bool near_event = event_at_ && time - *event_at_ <= kFineAfterSeconds;
  if (near_event || !kept_at_ || time - *kept_at_ >= kCoarseSeconds) {
    kept_at_ = time;
    keep(frame);
  } else {
    spare_.push_back(std::move(frame));
  }
}

void TimelineBuffer::add(TestSpan test) {
  tests_.push_back(std::move(test));
  if (tests_.size() >= 2 * kMaxTestsPerTake) keep_weightiest(tests_, kMaxTestsPerTake);
}

void TimelineBuffer::mark_event(double time) {
  event_at_ = time;
  for (const HostFrame& frame : spare_) keep(frame);
  spare_.clear();
}

HostHistory TimelineBuffer::take() {
  keep_weightiest(tests_, kMaxTestsPerTake);
  for (TestSpan& test : std::exchange(tests_, {})) chosen_.add(std::move(test));
  return std::exchange(chosen_, {}).finish();
}

void TimelineBuffer::keep(const HostFrame& frame) {
  HostPoint point = frame.point;
  point.shares.reserve(frame.shares.size());
  for (const auto& [holder, bytes, handles] : frame.shares)
    point.shares.push_back({chosen_.index_of(holder), bytes, handles});
  chosen_.add(std::move(point));
}

}  // namespace leakwatch
