#include "correlate/memory_map.h"

namespace leakwatch {
namespace {

// The probes sample more coarsely as a process grows, so a TiB needs about 4,500.
constexpr std::size_t kMaxSamples = 16384;

}  // namespace

void MemoryMap::take(std::uint64_t address, const OwnedSample& sample, const Retire& retire) {
  if (address == 0) {
    if (unplaced_.size() < kMaxSamples) unplaced_.push_back(sample);
    return;
  }
  // One read() fills many pages, and all its samples come with the address of its buffer.
  auto at = placed_.lower_bound(address);
  for (; at != placed_.end() && at->first == address && at->second.owner == sample.owner; ++at) ++address;
  if (at != placed_.end() && at->first == address) {
    retire(at->second);  // a page is faulted in again only after it was given back
    at->second = sample;
  } else if (placed_.size() < kMaxSamples) {
    placed_.emplace_hint(at, address, sample);
  }
}

void MemoryMap::remap(const MemoryRemapped& change, const Retire& retire) {
  if (change.from_bytes == 0) return place_unplaced(change.to, change.to_bytes);
  if (change.from == change.to && change.to_bytes >= change.from_bytes) return;

  std::map<std::uint64_t, OwnedSample> moved;
  auto at = placed_.lower_bound(change.from);
  while (at != placed_.end() && at->first - change.from < change.from_bytes) {
    const std::uint64_t offset = at->first - change.from;
    if (offset < change.to_bytes) {
      moved.emplace(change.to + offset, at->second);
    } else {
      retire(at->second);
    }
    at = placed_.erase(at);
  }
  placed_.merge(moved);
}

std::vector<OriginShare> MemoryMap::origins() const {
  std::vector<OriginShare> shares;
  shares.reserve(placed_.size() + unplaced_.size());
  for (const auto& [address, sample] : placed_) shares.push_back({sample.origin, sample.bytes});
  for (const OwnedSample& sample : unplaced_) shares.push_back({sample.origin, sample.bytes});
  return shares;
}

void MemoryMap::place_unplaced(std::uint64_t address, std::uint64_t bytes) {
  for (std::size_t i = 0; i < unplaced_.size() && placed_.size() < kMaxSamples; ++i) {
    placed_[address + bytes / unplaced_.size() * i] = unplaced_[i];
  }
  unplaced_.clear();
}

}  // namespace leakwatch
