#include "correlate/parallel_heap.h"

#include <algorithm>

namespace leakwatch {

void check_pages_against_heap(std::span<KeptMemory> kept, Bytes live_growth) {
  Bytes in_tests = 0;
  for (const KeptMemory& each : kept) in_tests += each.blame.phase == Phase::test ? each.bytes : 0;
  live_growth = std::max<Bytes>(live_growth, 0);
  Bytes left_for_phases = std::max<Bytes>(live_growth - in_tests, 0);
  for (KeptMemory& each : kept) {
    if (each.blame.phase == Phase::start_up) continue;
    if (each.blame.phase != Phase::test) {
      each.bytes = std::min(each.bytes, left_for_phases);
      left_for_phases -= each.bytes;
      continue;
    }
    // Where much of the pages is free, nothing says whose. They are scaled to add up to what is alive.
    each.in_live_heap = 5 * live_growth >= 4 * in_tests;
    each.may_be_garbage = 2 * live_growth < in_tests;
    if (each.may_be_garbage) {
      const double share = static_cast<double>(each.bytes) / static_cast<double>(in_tests);
      each.bytes = static_cast<Bytes>(share * static_cast<double>(live_growth));
    }
  }
}

}  // namespace leakwatch
