#include "correlate/reported.h"

namespace leakwatch {
namespace {

// The limits are on the agent's memory, so that many small reports and a few large ones cost the same.
constexpr std::size_t kMaxReportedBytes = 32 * kMiB;
constexpr std::size_t kMaxReportedStackBytes = 8 * kMiB;

// Each counted thing becomes a leftover of its own in the facts.
std::size_t cost_of(const Reported::Thing& thing) {
  return thing.count * (sizeof thing + thing.leftover.target.size());
}

}  // namespace

bool Reported::spend(std::size_t bytes) {
  if (spent_bytes_ + bytes > kMaxReportedBytes) return false;
  spent_bytes_ += bytes;
  return true;
}

void Reported::erase(std::int64_t place) { spent_bytes_ -= cost_of(things_.extract(place).mapped()); }

bool Reported::add(Thing thing, const std::string& id) {
  take_back(id, false);
  thing.count = std::min<std::size_t>(
      thing.count, (kMaxReportedBytes - spent_bytes_) / 2 / (sizeof thing + thing.leftover.target.size()));
  if (thing.count == 0 || !spend(cost_of(thing))) return false;
  if (!id.empty()) places_[id] = next_place_;
  things_.emplace(next_place_++, std::move(thing));
  return true;
}

bool Reported::add(Owner owner, OriginShare origin) {
  if (!spend(sizeof(Memory) + sizeof origin)) return false;
  memory_[owner].origins.push_back(std::move(origin));
  return true;
}

bool Reported::add(Owner owner, MemoryHolder holder) {
  if (!spend(sizeof(Memory) + sizeof holder + holder.chain.size())) return false;
  memory_[owner].holders.push_back(std::move(holder));
  return true;
}

void Reported::take_back(const std::string& id, bool ended_late) {
  const auto place = places_.extract(id);
  if (!place) return;
  if (ended_late) {
    things_.at(place.mapped()).leftover.fate = Fate::ended_late;
  } else {
    erase(place.mapped());
  }
}

OriginRef Reported::origin_of(const AdapterMessage& message) {
  const std::vector<Frame>& frames = message.stack.frames;
  if (const auto known = origins_.find(frames); known != origins_.end()) return known->second;
  if (frames.empty() || stack_bytes_ > kMaxReportedStackBytes) return nullptr;
  for (const Frame& frame : frames)
    stack_bytes_ += 2 * (sizeof frame + frame.function.size() + frame.file.size());
  return origins_[frames] = origin_from(message.stack);
}

Reported::Memory Reported::memory_of(Owner owner) const {
  const auto found = memory_.find(owner);
  return found == memory_.end() ? Memory{} : found->second;
}

}  // namespace leakwatch
