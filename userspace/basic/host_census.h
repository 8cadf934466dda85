#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/event.h"

// Every process that /proc shows to this user.
namespace leakwatch {

// Their runs are left for the caller to fill in.
std::vector<CensusRow> take_host_census();

// Lists children on a kernel without CONFIG_PROC_CHILDREN, from the parent that each process names.
class ChildrenByCensus {
 public:
  // Processes that were born before this time can be no children of the run's, and are read only once.
  void begin_at(std::uint64_t born_ns) { since_ns_ = born_ns; }
  // The next question takes a new census.
  void forget() { by_parent_.reset(); }

  std::vector<int> of(int parent_pid);

 private:
  void take();

  std::uint64_t since_ns_ = 0;
  std::set<int> elders_;
  std::optional<std::map<int, std::vector<int>>> by_parent_;
};

}  // namespace leakwatch
