#include "correlate/heap_ledger.h"

#include <algorithm>
#include <utility>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSkipped = 4096;

// Too little to name a test for, though it adds up to growth across the suite.
constexpr Bytes kLargestShare = 512 * kKiB;

}  // namespace

void HeapLedger::skip(Owner present) {
  if (has_readings_ && !present.is_phase() && skipped_.size() < kMaxSkipped) skipped_.push_back(present);
}

void HeapLedger::read(Nanos time, Bytes live_bytes, Bytes earlier_bytes, Owner present) {
  const Bytes rise = live_bytes - ledger_.settled_bytes();
  if (!std::exchange(has_readings_, true)) {
    present = {Owner::Kind::start_up};
  } else if (rise > 0 && rise <= 2 * earlier_bytes) {
    // No one test surely took most of it.
    skip(present);
    for (const Owner owner : skipped_) {
      const Bytes share = std::min(rise / std::ssize(skipped_), kLargestShare);
      ledger_.settle({time, ledger_.settled_bytes() + share}, owner);
    }
    present = {Owner::Kind::between_tests};
  }
  ledger_.settle({time, live_bytes}, present);
  skipped_.clear();
}

}  // namespace leakwatch
