#include "engine/sampling/memory_room.h"

#include <algorithm>

namespace leakwatch {

void MemoryRoom::on_event(const Event& event, const WatchedRun*) {
  if (!std::holds_alternative<MemorySampled>(event.what)) return;
  for (const WatchedRun& run : runs_.all()) measure(run);
}

// The run's total and a scope's sample are taken at different moments. They agree best before the run has
// begun to grow, so a scope is measured when the run is first seen in it, and again only if its limit
// changes.
void MemoryRoom::measure(const WatchedRun& run) {
  std::map<std::string, Bytes>& measured = measured_[run.key()];
  for (const ScopeStatus& status : scopes_.all()) {
    const MemorySample& sample = status.sample;
    if (!scopes_.contains(status.scope, run.key())) continue;
    if (std::exchange(measured[status.scope], sample.capacity_bytes) == sample.capacity_bytes) continue;
    const Bytes bytes = std::min(sample.available_bytes + run.state().memory_bytes(), sample.capacity_bytes);
    const auto& known = run.memory_room();
    if (!known || known->scope == status.scope || bytes < known->bytes)
      runs_.publish(run, MemoryRoomRead{status.scope, bytes});
  }
}

}  // namespace leakwatch
