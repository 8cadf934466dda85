#pragma once

#include <functional>
#include <map>
#include <vector>

#include "correlate/owner.h"
#include "model/event.h"

namespace leakwatch {

struct OwnedSample {
  Owner owner;
  Bytes bytes = 0;
  bool by_left_thread = false;  // its owner had finished
  OriginRef origin;
};

// The samples of one process's memory that are still there, by address: a profile of who owns it.
class MemoryMap {
 public:
  using Retire = std::function<void(const OwnedSample&)>;

  // Each calls `retire` for the samples whose memory has gone.
  void take(std::uint64_t address, const OwnedSample& sample, const Retire& retire);
  void remap(const MemoryRemapped& change, const Retire& retire);

  const std::map<std::uint64_t, OwnedSample>& samples() const { return placed_; }
  std::vector<OriginShare> origins() const;

 private:
  void place_unplaced(std::uint64_t address, std::uint64_t bytes);

  std::map<std::uint64_t, OwnedSample> placed_;
  std::vector<OwnedSample> unplaced_;
};

}  // namespace leakwatch
