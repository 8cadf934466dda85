#include "agent/duties/pressure/memory_watch.h"

#include <spdlog/spdlog.h>

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Nanos kCgroupsLast = 1s;
constexpr std::size_t kProcessesPlaced = 4;  // of each run, besides its first
constexpr Nanos kCalmObservation = 900ms;
constexpr Nanos kRestlessCensus = 450ms;
constexpr Nanos kIdleCensus = 15s;
constexpr Bytes kCapacityPerCensus = 500;  // a change of this part of the memory calls for a census
constexpr Bytes kCapacityPerBrink = 20;

// A run may have put its larger processes in cgroups of their own.
std::vector<int> pids_to_place(const WatchedRun& run) {
  std::vector<std::pair<Bytes, int>> by_size;
  for (const auto& [pid, process] : run.state.processes())
    by_size.emplace_back(process.footprint.bytes(), pid);
  std::ranges::sort(by_size, std::greater{});
  std::vector<int> pids{run.root_pid};
  for (std::size_t i = 0; i < std::min(by_size.size(), kProcessesPlaced); ++i) {
    if (by_size[i].second != run.root_pid) pids.push_back(by_size[i].second);
  }
  return pids;
}

bool is_short_of_memory(const ScopeStatus& status) {
  return status.forecast.level ||
         status.sample.available_bytes < status.sample.capacity_bytes / kCapacityPerBrink;
}

}  // namespace

MemoryWatch::MemoryWatch(Agent& agent)
    : agent_(agent),
      reader_(HostMemoryReader::open()),
      scopes_{{kHostScope}},
      holders_(agent),
      finder_(agent.loop, "cgroups") {
  if (reader_) {
    scopes_.front().sample = (host_ = reader_->read({})).sample;
  } else {
    spdlog::error("there will be no memory alerts: {}", reader_.error().message);
  }
}

void MemoryWatch::on_tick(Nanos now) {
  if (!reader_) return;
  host_ = reader_->read(now);
  scopes_.resize(1);
  restless_ = false;
  Bytes swapped_at_a_limit = 0;
  for (auto& [path, group] : cgroups_) {
    const auto sample = group.reader.read(host_.sample);
    if (!sample) continue;
    scopes_.push_back({path, *sample, group.forecaster.update(*sample)});
    restless_ |= group.forecaster.restless();
    const Bytes swapped =
        sample->swapped_out_bytes - std::exchange(group.swapped_out_bytes, sample->swapped_out_bytes);
    if (is_under_reclaim(*sample)) swapped_at_a_limit = std::max(swapped_at_a_limit, swapped);
  }
  // What a cgroup swaps for its own limit is that cgroup's trouble, not the host's too.
  swapped_at_limits_ += swapped_at_a_limit;
  host_.sample.swapped_out_bytes -= swapped_at_limits_;
  scopes_.front() = {kHostScope, host_.sample, host_forecaster_.update(host_.sample)};
  restless_ |= host_forecaster_.restless();
  observe_holders(now);
  find_cgroups(now);
}

void MemoryWatch::observe_holders(Nanos now) {
  if (restless_ || now - runs_observed_at_ >= kCalmObservation) {
    runs_observed_at_ = now;
    holders_.observe_runs(now);
  }
  const bool moved = std::abs(host_.sample.held_bytes - held_when_observed_) >
                     host_.sample.capacity_bytes / kCapacityPerCensus;
  const Nanos interval = restless_ || moved          ? kRestlessCensus
                         : agent_.runs.all().empty() ? kIdleCensus
                                                     : kCalmObservation;
  if (now - processes_observed_at_ < interval) return;
  processes_observed_at_ = now;
  held_when_observed_ = host_.sample.held_bytes;
  holders_.observe_processes(now, interval == kCalmObservation ? interval : 100ms);
}

void MemoryWatch::look_closely(Nanos now) {
  holders_.observe_runs(now);
  if (now - processes_observed_at_ < 100ms) return;
  processes_observed_at_ = now;
  holders_.observe_processes(now, 0ns);
}

void MemoryWatch::find_cgroups(Nanos now) {
  if (now < find_cgroups_at_ || finder_.backlog() > 0) return;
  find_cgroups_at_ = now + kCgroupsLast;
  if (agent_.runs.all().empty()) return cgroups_.clear();
  std::map<RunKey, std::vector<int>> pids;
  for (const auto& [key, run] : agent_.runs.all()) pids[key] = pids_to_place(*run);
  finder_.submit(
      [this, pids = std::move(pids)] {
        Placements placements;
        for (const auto& [key, of_run] : pids) {
          for (const int pid : of_run) {
            for (Cgroup& group : tree_.above(pid)) placements.emplace_back(key, std::move(group));
          }
        }
        return placements;
      },
      [this](const Placements& placements) { place_runs(placements); });
}

void MemoryWatch::place_runs(const Placements& placements) {
  std::set<std::string> gone;  // another may have been made under the same name
  for (auto& [path, group] : cgroups_) {
    group.runs.clear();
    if (group.reader.is_gone()) gone.insert(path);
  }
  for (const std::string& path : gone) cgroups_.erase(path);
  for (const auto& [run, group] : placements) {
    auto watched = cgroups_.find(group.path);
    if (watched == cgroups_.end())
      watched = cgroups_.emplace(group.path, WatchedCgroup{CgroupMemoryReader(group)}).first;
    watched->second.runs.insert(run);
  }
  std::erase_if(cgroups_, [](const auto& entry) { return entry.second.runs.empty(); });
}

const ScopeStatus* MemoryWatch::find_scope(const std::string& scope) const {
  const auto found = std::ranges::find(scopes_, scope, &ScopeStatus::scope);
  return found == scopes_.end() ? nullptr : &*found;
}

std::vector<WatchedRun*> MemoryWatch::runs_in(const std::string& scope) const {
  const auto group = cgroups_.find(scope);
  std::vector<WatchedRun*> runs;
  for (const auto& [key, run] : agent_.runs.all()) {
    if (scope == kHostScope || (group != cgroups_.end() && group->second.runs.contains(key)))
      runs.push_back(run.get());
  }
  return runs;
}

std::vector<Holding> MemoryWatch::holdings_in(const std::string& scope, Nanos window) const {
  std::set<std::string> run_ids;
  for (const WatchedRun* run : runs_in(scope)) run_ids.insert(run->state.description().id);
  std::vector<Holding> holdings = holders_.outside_runs(window, scope);
  for (Holding& holding : holders_.in_runs(window)) {
    // The host also has what finished runs left in tmpfs.
    if (scope == kHostScope || run_ids.contains(*holding.party.run)) holdings.push_back(std::move(holding));
  }
  return holdings;
}

// A scope that was seen to be short is the one. Failing that, a limit is likelier than the whole host.
ScopeStatus MemoryWatch::scope_of_kill(const MemoryKill& kill) const {
  if (kill.by_daemon) return scopes_.front();
  std::vector<Cgroup> above = tree_.above(kill.victim.pid);
  if (above.size() <= 1) above = holders_.cgroups_of(kill.victim);  // version 1 shows the dying at its top
  if (above.size() <= 1) above = tree_.above(kill.actor.pid);
  for (const ScopeStatus& status : scopes_) {
    const auto watched = cgroups_.find(status.scope);
    const bool holds_victim = std::ranges::count(above, status.scope, &Cgroup::path) > 0 ||
                              (watched != cgroups_.end() && watched->second.runs.contains(kill.victim.run));
    if (holds_victim && is_short_of_memory(status)) return status;
  }
  if (is_short_of_memory(scopes_.front())) return scopes_.front();
  for (const Cgroup& group : above) {
    if (const auto sample = CgroupMemoryReader(group).read(host_.sample)) return {group.path, *sample};
  }
  return scopes_.front();
}

}  // namespace leakwatch
