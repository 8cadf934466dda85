#include "runners/native/malloc_readings.h"

#include <algorithm>

namespace leakwatch {

void MallocReadings::add_to(TestBoundary& boundary, const Boundary& signal) {
  using State = MallocHeap::State;
  const State state = signal.malloc_heap.state;
  // A test framework has surely called malloc. A program that only marks its tests may not have yet.
  const bool has_other_allocator =
      (state == State::empty || state == State::not_found) && signal.channel != Channel::marker;
  if (state == State::sanitized) {
    boundary.allocator = Allocator::sanitizer;
  } else if (has_other_allocator) {
    boundary.allocator = Allocator::unknown;
  } else if (!boundary.heap && (last_ || !has_begun_)) {
    // Readings that began late would take what the first tests kept for start-up.
    boundary.heap = last_ = reading_of(signal.malloc_heap);
  }
  has_begun_ = has_begun_ || boundary.verb == TestBoundary::Verb::begin;
}

std::optional<HeapReading> MallocReadings::reading_of(const MallocHeap& heap) {
  using State = MallocHeap::State;
  if (heap.state == State::skipped && !last_) return std::nullopt;
  // Where it was not counted, the free part is taken to be as large as it was.
  const Bytes free_bytes = last_ ? last_->pool_bytes.value_or(0) - last_->live_bytes : 0;
  const Bytes estimate = std::max<Bytes>(heap.pool_bytes - free_bytes, 0);
  const Bytes live_bytes = heap.state == State::skipped ? estimate : heap.live_bytes;
  return HeapReading{
      .live_bytes = live_bytes,
      .earlier_bytes = last_ && last_->has_garbage ? std::max<Bytes>(live_bytes - estimate, 0) : 0,
      .pool_bytes = heap.pool_bytes,
      .has_garbage = heap.state == State::skipped || heap.state == State::partly_read};
}

}  // namespace leakwatch
