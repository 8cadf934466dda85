#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "correlate/ledger.h"
#include "runners/test_boundary.h"

namespace leakwatch {

// Who holds a process's live memory, by the readings of its heap that an adapter sends.
class HeapLedger {
 public:
  // `present` has run since the previous boundary, and this one has no reading.
  void skip(Owner present);

  // Sampled pages show whose memory came or went while another ran. `pages` has just been settled.
  void follow_pages(const std::vector<Ledger::Move>& moves, const Ledger& pages);

  // `process` has the kernel's figures for the same moment. `is_related` says who runs the same code as
  // `present`.
  using IsRelated = std::function<bool(Owner)>;
  void read(const HeapReading& heap, const Ledger::Reading& process, Owner present,
            const IsRelated& is_related = nullptr);

  // Up to this much of the next reading's fall is that owner's. Returns how much can be.
  Bytes release_from(Owner owner, Bytes most);

  // Takes a reading without charging anyone for the change.
  void rebase(const HeapReading& heap, const Ledger::Reading& process);

  bool has_readings() const { return has_readings_; }
  bool counts_pages() const { return first_outside_bytes_.has_value(); }
  const Ledger& ledger() const { return ledger_; }
  Bytes live_bytes() const { return ledger_.settled_bytes(); }
  Bytes growth() const { return live_bytes() - first_live_bytes_; }

  // Whether the owner's memory was in the heap, and not in pages that something else mapped.
  bool is_in_heap(Owner owner) const;
  bool may_be_garbage(Owner owner) const;

 private:
  Bytes live_bytes_at(const HeapReading& heap, Bytes memory_bytes);
  void settle(const Ledger::Reading& reading, Owner present);
  void ignore_eviction(Bytes rise, const IsRelated& is_related);
  void release(Bytes bytes);
  Bytes remaining(Owner owner) const;

  Ledger ledger_;
  std::map<Owner, Ledger::Move> expected_;  // in the open interval
  std::vector<Owner> notable_rises_;        // oldest first
  std::vector<Owner> small_rises_;
  std::vector<Owner> skipped_;
  bool has_readings_ = false;
  Bytes first_live_bytes_ = 0;
  Nanos free_of_garbage_at_{};
  std::optional<Bytes> first_outside_bytes_;  // the process's memory less its allocator's pool
  Bytes outside_bytes_ = 0;                   // how far that has moved
  std::map<Owner, Bytes> outside_by_owner_;
};

}  // namespace leakwatch
