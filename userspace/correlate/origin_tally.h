#pragma once

#include <map>
#include <vector>

#include "correlate/memory_map.h"

namespace leakwatch {

// Which code took the memory that each test holds in one process, as of its last boundary.
class OriginTally {
 public:
  // `sign` is +1 for a sample taken, and -1 for one whose memory has gone.
  void note(const OwnedSample& sample, int sign);
  void settle();

  // The process has ended. What is too little to be part of a finding is not worth its binaries' descriptors.
  void close();

  std::vector<OriginShare> of(Owner owner) const;

 private:
  using Amounts = std::map<std::pair<Owner, OriginRef>, Bytes>;

  static void add(Amounts& amounts, const Amounts::key_type& key, Bytes change);

  Amounts settled_;
  Amounts unsettled_;
};

}  // namespace leakwatch
