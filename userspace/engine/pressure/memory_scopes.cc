#include "engine/pressure/memory_scopes.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Bytes kCapacityPerBrink = 20;

bool is_short_of_memory(const ScopeStatus& status) {
  return status.forecast.level ||
         status.sample.available_bytes < status.sample.capacity_bytes / kCapacityPerBrink;
}

}  // namespace

void MemoryScopes::update(const MemorySampled& sampled) {
  if (sampled.cgroups) update_cgroups(*sampled.cgroups);
  host_ = sampled.host;
  // What a cgroup swaps for its own limit is that cgroup's trouble, not the host's too.
  host_.sample.swapped_out_bytes -= swapped_at_limits_;
  statuses_.front() = {kHostScope, host_.sample, host_forecaster_.update(host_.sample)};
}

void MemoryScopes::update_cgroups(const std::vector<CgroupSample>& cgroups) {
  std::map<std::string, WatchedCgroup> known = std::exchange(cgroups_, {});
  statuses_.resize(1);
  Bytes swapped_at_a_limit = 0;
  for (const auto& [path, sample, runs] : cgroups) {
    WatchedCgroup& group = cgroups_[path] = std::move(known[path]);
    group.runs = runs;
    statuses_.push_back({path, sample, group.forecaster.update(sample)});
    const Bytes swapped =
        sample.swapped_out_bytes - std::exchange(group.swapped_out_bytes, sample.swapped_out_bytes);
    if (is_under_reclaim(sample)) swapped_at_a_limit = std::max(swapped_at_a_limit, swapped);
  }
  swapped_at_limits_ += swapped_at_a_limit;
}

const ScopeStatus* MemoryScopes::find(const std::string& scope) const {
  const auto found = std::ranges::find(statuses_, scope, &ScopeStatus::scope);
  return found == statuses_.end() ? nullptr : &*found;
}

bool MemoryScopes::contains(const std::string& scope, RunKey run) const {
  const auto group = cgroups_.find(scope);
  return scope == kHostScope || (group != cgroups_.end() && group->second.runs.contains(run));
}

bool MemoryScopes::is_restless() const {
  return host_forecaster_.restless() ||
         std::ranges::any_of(cgroups_, [](const auto& entry) { return entry.second.forecaster.restless(); });
}

// A scope that was seen to be short is the one. Failing that, a limit is likelier than the whole host.
ScopeStatus MemoryScopes::scope_of_kill(RunKey victims_run, const std::vector<CgroupAtKill>& above) const {
  for (const ScopeStatus& status : std::span(statuses_).subspan(1)) {
    const bool holds_victim = std::ranges::count(above, status.scope, &CgroupAtKill::path) > 0 ||
                              contains(status.scope, victims_run);
    if (holds_victim && is_short_of_memory(status)) return status;
  }
  if (is_short_of_memory(statuses_.front())) return statuses_.front();
  for (const auto& [path, sample] : above) {
    if (sample) return {path, *sample};
  }
  return statuses_.front();
}

}  // namespace leakwatch
