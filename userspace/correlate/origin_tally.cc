#include "correlate/origin_tally.h"

#include <utility>

namespace leakwatch {
namespace {

constexpr Bytes kWorthRemembering = 8 * kMiB;

}  // namespace

void OriginTally::add(Amounts& amounts, const Amounts::key_type& key, Bytes change) {
  amounts[key] += change;
  if (amounts[key] == 0) amounts.erase(key);
}

void OriginTally::note(const OwnedSample& sample, int sign) {
  if (sample.origin && !sample.owner.is_phase())
    add(unsettled_, {sample.owner, sample.origin}, sign * sample.bytes);
}

void OriginTally::settle() {
  for (const auto& [key, change] : std::exchange(unsettled_, {})) add(settled_, key, change);
}

void OriginTally::close() {
  unsettled_.clear();
  Bytes total = 0;
  for (const auto& [key, bytes] : settled_) total += bytes;
  if (total < kWorthRemembering) settled_.clear();
}

std::vector<OriginShare> OriginTally::of(Owner owner) const {
  std::vector<OriginShare> shares;
  for (auto at = settled_.lower_bound({owner, nullptr}); at != settled_.end() && at->first.first == owner;
       ++at) {
    if (at->second > 0) shares.push_back({at->first.second, at->second});
  }
  return shares;
}

}  // namespace leakwatch
