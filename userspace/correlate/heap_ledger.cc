#include "correlate/heap_ledger.h"

#include <algorithm>
#include <utility>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSkipped = 4096;

// Too little to name a test for, though it adds up to growth across the suite.
constexpr Bytes kLargestShare = 512 * kKiB;

// An allocator's pool is touched later than it is mapped, and may be a huge page at a time.
constexpr Bytes kLeastMoveOutsideHeap = 3 * kMiB;

Bytes balance_of(const Ledger& ledger, Owner owner) {
  const auto account = ledger.accounts().find(owner);
  return account == ledger.accounts().end() ? 0 : account->second.bytes;
}

}  // namespace

void HeapLedger::skip(Owner present) {
  if (has_readings_ && !present.is_phase() && skipped_.size() < kMaxSkipped) skipped_.push_back(present);
}

// A collector's pages say nothing of its objects, so this is only for heaps that came with a pool.
void HeapLedger::follow_pages(const std::vector<Ledger::Move>& moves, const Ledger& pages) {
  if (!counts_pages()) return;
  for (Ledger::Move move : moves) {
    // Pages beyond what their owner had alive were freed earlier, and the heap has counted that.
    const Bytes alive_without_pages = balance_of(ledger_, move.owner) - balance_of(pages, move.owner);
    if (move.bytes < 0) move.bytes = -std::clamp<Bytes>(alive_without_pages, 0, -move.bytes);
    ledger_.expect(move);
  }
}

// What grew beside the pool is added. Where the pool outgrew the process, part of it was never touched:
// that is taken to be its free part first, and blocks in use only beyond that.
Bytes HeapLedger::live_bytes_at(const HeapReading& heap, Bytes memory_bytes) {
  if (!heap.pool_bytes) return heap.live_bytes + std::max<Bytes>(outside_bytes_, 0);
  const Bytes outside = memory_bytes - *heap.pool_bytes;
  if (!first_outside_bytes_) first_outside_bytes_ = outside;
  if (std::abs(outside - *first_outside_bytes_ - outside_bytes_) >= kLeastMoveOutsideHeap)
    outside_bytes_ = outside - *first_outside_bytes_;
  if (outside_bytes_ >= 0) return heap.live_bytes + outside_bytes_;
  return std::clamp<Bytes>(*heap.pool_bytes + outside_bytes_, 0, heap.live_bytes);
}

void HeapLedger::read(const HeapReading& heap, const Ledger::Reading& process, Owner present) {
  const Bytes outside_before = std::max<Bytes>(outside_bytes_, 0);
  const Bytes live = live_bytes_at(heap, process.memory_bytes);
  const Bytes rise = live - ledger_.settled_bytes();
  const Bytes code_bytes = counts_pages() ? process.code_bytes : 0;
  if (!std::exchange(has_readings_, true)) {
    present = {Owner::Kind::start_up};
  } else if (rise > 0 && rise <= 2 * heap.earlier_bytes) {
    // No one test surely took most of it.
    skip(present);
    for (const Owner owner : skipped_) {
      const Bytes share = std::min(rise / std::ssize(skipped_), kLargestShare);
      ledger_.settle({process.time, ledger_.settled_bytes() + share, code_bytes}, owner);
    }
    if (!present.is_phase()) present = {Owner::Kind::between_tests, present.index};
  }
  ledger_.settle({process.time, live, code_bytes, process.release_under_way && counts_pages()}, present);
  if (heap.loaded_code) ledger_.explain_by_code(present);
  if (outside_bytes_ > outside_before) outside_by_owner_[present] += outside_bytes_ - outside_before;
  if (!heap.has_garbage) free_of_garbage_at_ = process.time;
  skipped_.clear();
}

void HeapLedger::rebase(const HeapReading& heap, const Ledger::Reading& process) {
  if (has_readings_) ledger_.rebase({process.time, live_bytes_at(heap, process.memory_bytes)});
}

bool HeapLedger::is_in_heap(Owner owner) const {
  const auto outside = outside_by_owner_.find(owner);
  return outside == outside_by_owner_.end() || 2 * outside->second < balance_of(ledger_, owner);
}

bool HeapLedger::may_be_garbage(Owner owner) const {
  const auto account = ledger_.accounts().find(owner);
  return account != ledger_.accounts().end() && account->second.grew_at > free_of_garbage_at_;
}

}  // namespace leakwatch
