#pragma once

#include <vector>

#include "correlate/ledger.h"

namespace leakwatch {

// Who holds a collected heap, by the readings that an adapter takes just after a collection.
class HeapLedger {
 public:
  // `present` has run since the previous boundary, and this one has no reading.
  void skip(Owner present);

  // Up to `earlier_bytes` of the rise may be the doing of those that were skipped.
  void read(Nanos time, Bytes live_bytes, Bytes earlier_bytes, Owner present);

  bool has_readings() const { return has_readings_; }
  const Ledger& ledger() const { return ledger_; }

 private:
  Ledger ledger_;
  std::vector<Owner> skipped_;
  bool has_readings_ = false;
};

}  // namespace leakwatch
