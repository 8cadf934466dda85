#include "correlate/heap_ledger.h"

#include <algorithm>
#include <span>
#include <utility>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSkipped = 4096;

// Too little to name a test for, though it adds up to growth across the suite.
constexpr Bytes kLargestShare = 512 * kKiB;

// An allocator's pool is touched later than it is mapped, and may be a huge page at a time.
constexpr Bytes kLeastMoveOutsideHeap = 3 * kMiB;

constexpr Bytes kNotableRise = 120 * kKiB;
constexpr Bytes kSameSize = 256 * kKiB;
constexpr Bytes kMostEverydayGarbage = 4 * kMiB;
constexpr Bytes kLargestUsualEntry = 8 * kMiB;
constexpr std::size_t kMaxRises = 1'000'000;
constexpr std::size_t kMaxRisesMatched = 256;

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
    const Bytes alive_without_pages = remaining(move.owner) - balance_of(pages, move.owner);
    if (move.bytes < 0) move.bytes = -std::clamp<Bytes>(alive_without_pages, 0, -move.bytes);
    expected_[move.owner].bytes += move.bytes;
    expected_[move.owner].left_thread_bytes += move.left_thread_bytes;
  }
}

Bytes HeapLedger::remaining(Owner owner) const {
  const auto expected = expected_.find(owner);
  return balance_of(ledger_, owner) + (expected == expected_.end() ? 0 : expected->second.bytes);
}

Bytes HeapLedger::release_from(Owner owner, Bytes most) {
  const Bytes bytes = std::clamp<Bytes>(remaining(owner), 0, most);
  expected_[owner].bytes -= bytes;
  return bytes;
}

// Freed blocks carry no sign of their owner, so a fall is matched with earlier rises. One of its size comes
// first. Otherwise the latest go first, as with a fixture that several tests filled. Start-up comes last:
// to take a fall off that would leave tests blamed for memory that has gone.
void HeapLedger::release(Bytes bytes) {
  const auto matched = std::span(notable_rises_).last(std::min(notable_rises_.size(), kMaxRisesMatched));
  const auto distance = [&](Owner owner) { return std::abs(remaining(owner) - bytes); };
  // Of those that are about as near, the latest.
  const auto nearest = std::min_element(matched.rbegin(), matched.rend(), [&](Owner one, Owner other) {
    return distance(one) / kSameSize < distance(other) / kSameSize;
  });
  if (nearest != matched.rend() && bytes >= kNotableRise && distance(*nearest) <= bytes / 16)
    bytes -= release_from(*nearest, bytes);

  const bool is_everyday = bytes < kMostEverydayGarbage;
  for (auto* rises : {is_everyday ? &small_rises_ : &notable_rises_, &notable_rises_, &small_rises_}) {
    while (bytes > 0 && !rises->empty()) {
      bytes -= release_from(rises->back(), bytes);
      if (bytes > 0) rises->pop_back();
    }
  }
}

// A full cache puts one entry in another's place. Its memory stays with the tests that filled it, so that it
// is seen to level off. A large swap between unrelated tests is the later one's doing.
void HeapLedger::ignore_eviction(Bytes rise, const IsRelated& is_related) {
  Bytes evicted = 0;
  bool all_related = true;
  for (const auto& [owner, move] : expected_) {
    evicted -= move.bytes;
    all_related = all_related && (move.bytes == 0 || is_related(owner));
  }
  if (std::abs(rise) <= evicted / 16 && (all_related || evicted <= kLargestUsualEntry)) expected_.clear();
}

void HeapLedger::settle(const Ledger::Reading& reading, Owner present) {
  expected_.erase(present);
  Bytes own_change = reading.memory_bytes - ledger_.settled_bytes();
  for (const auto& [owner, move] : expected_) own_change -= move.bytes;
  const Bytes own_bytes = balance_of(ledger_, present);
  if (own_change + own_bytes < 0 && !reading.release_under_way) {
    expected_[present].bytes = -own_bytes;
    release(-own_change - own_bytes);
    expected_.erase(present);
  }
  for (auto& [owner, move] : std::exchange(expected_, {})) {
    move.owner = owner;
    ledger_.expect(move);
    if (move.bytes >= kNotableRise && notable_rises_.size() < kMaxRises) notable_rises_.push_back(owner);
  }
  ledger_.settle(reading, present);
  auto& rises = own_change >= kNotableRise ? notable_rises_ : small_rises_;
  if (own_change > 0 && present.kind != Owner::Kind::start_up && rises.size() < kMaxRises)
    rises.push_back(present);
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

void HeapLedger::read(const HeapReading& heap, const Ledger::Reading& process, Owner present,
                      const IsRelated& is_related) {
  const Bytes outside_before = std::max<Bytes>(outside_bytes_, 0);
  const Bytes live = live_bytes_at(heap, process.memory_bytes);
  const Bytes rise = live - ledger_.settled_bytes();
  if (is_related) ignore_eviction(rise, is_related);
  const Bytes code_bytes = counts_pages() ? process.code_bytes : 0;
  if (!std::exchange(has_readings_, true)) {
    present = {Owner::Kind::start_up};
    first_live_bytes_ = live;
  } else if (rise > 0 && rise <= 2 * heap.earlier_bytes) {
    // No one test surely took most of it.
    skip(present);
    auto expected = std::exchange(expected_, {});
    for (const Owner owner : skipped_) {
      const Bytes share = std::min(rise / std::ssize(skipped_), kLargestShare);
      settle({process.time, ledger_.settled_bytes() + share, code_bytes}, owner);
    }
    expected_ = std::move(expected);
    if (!present.is_phase()) present = {Owner::Kind::between_tests, present.index};
  }
  settle({process.time, live, code_bytes, process.release_under_way && counts_pages()}, present);
  if (heap.loaded_code) ledger_.explain_by_code(present);
  if (outside_bytes_ > outside_before) outside_by_owner_[present] += outside_bytes_ - outside_before;
  if (!heap.has_garbage) free_of_garbage_at_ = process.time;
  skipped_.clear();
}

void HeapLedger::rebase(const HeapReading& heap, const Ledger::Reading& process) {
  expected_.clear();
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
