#pragma once

#include "correlate/run_state.h"
#include "judge/pressure/limits.h"

namespace leakwatch {

LimitedResource resource_behind(const LimitHit& hit);

inline Limit descriptor_limit(const Levels& levels) {
  return {LimitKind::descriptors, levels.handle_limit, levels.handles};
}

// The calls that limits refused a run: who made them, and who held the resource at the first.
class RefusedCalls {
 public:
  void note(const LimitHit& hit, const RunState& run, const LiveProcess& process);
  // Only the descriptor limit comes with the event. The others are read afterwards.
  void set_limit(LimitedResource resource, const Limit& limit);
  std::vector<LimitedResource> without_limit() const;

  std::vector<Finding> findings() const;

 private:
  struct Entry {
    Refusals refusals;
    std::optional<Limit> limit;
  };

  std::map<LimitedResource, Entry> entries_;
};

}  // namespace leakwatch
