#pragma once

#include <map>
#include <set>

#include "correlate/memory_map.h"

namespace leakwatch {

// Who holds one process's memory. Boundaries give the exact amount by which it changed; samples
// say how much of that was others' doing, as when a test frees an earlier one's fixture. The
// balances always add up to the process's memory at the last boundary.
class Ledger {
 public:
  struct Account {
    Bytes bytes = 0;
    Bytes code_bytes = 0;
    Bytes left_thread_bytes = 0;
    Nanos grew_at{};
  };

  struct Reading {
    Nanos time{};
    Bytes memory_bytes = 0;
    Bytes code_bytes = 0;
    bool release_under_way = false;
  };

  // A change in what someone other than the running test holds.
  struct Move {
    Owner owner;
    Bytes bytes = 0;
    Bytes left_thread_bytes = 0;
  };

  // `sign` is +1 for a sample taken, and -1 for one whose memory has gone.
  void note(const OwnedSample& sample, int sign);

  // Counts another ledger's move as samples would.
  void expect(const Move& move);

  // Closes the interval since the last reading. What no sample explains was done by `present`.
  // Returns the moves that the samples explained.
  std::vector<Move> settle(const Reading& reading, Owner present);

  // Closes it with nobody charged or credited.
  void rebase(const Reading& reading);

  // All that the owner holds may be code that was loaded.
  void explain_by_code(Owner owner);

  const std::map<Owner, Account>& accounts() const { return accounts_; }
  Bytes settled_bytes() const { return last_.memory_bytes; }

  // With what samples have shown since the last reading.
  std::map<Owner, Bytes> holdings_of_at_least(Bytes least) const;

 private:
  Bytes adjust(Owner owner, Bytes change, Nanos time);
  void cancel_nearest(Bytes released, Nanos time);

  std::map<Owner, Account> accounts_;
  std::set<std::pair<Bytes, Owner>> by_size_;
  std::map<Owner, Bytes> sampled_;         // net, in the open interval
  std::map<Owner, Bytes> by_left_thread_;  // likewise
  Bytes sample_bytes_ = kMiB;              // the weight of the latest sample
  Reading last_;
};

}  // namespace leakwatch
