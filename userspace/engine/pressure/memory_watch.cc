#include "engine/pressure/memory_watch.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Nanos kCalmObservation = 900ms;
constexpr Nanos kRestlessCensus = 450ms;
constexpr Nanos kIdleCensus = 15s;
constexpr Nanos kFreshCensus = 100ms;
constexpr Bytes kCapacityPerCensus = 500;  // a change of this part of the memory calls for a census

}  // namespace

void MemoryWatch::on_event(const Event& event, const WatchedRun*) {
  if (const auto* measured = std::get_if<SharedMemorySampled>(&event.what))
    shared_memory_ = measured->holders;
  if (const auto* sampled = std::get_if<MemorySampled>(&event.what)) {
    scopes_.update(*sampled);
    observe_when_due(event.time);
  }
}

void MemoryWatch::observe_when_due(Nanos now) {
  const bool is_restless = scopes_.is_restless();
  if (is_restless || now - runs_observed_at_ >= kCalmObservation) observe_runs(now);

  const MemorySample& host = scopes_.host().sample;
  const bool moved =
      std::abs(host.held_bytes - held_when_observed_) > host.capacity_bytes / kCapacityPerCensus;
  const Nanos interval = is_restless || moved ? kRestlessCensus
                         : runs_.empty()      ? kIdleCensus
                                              : kCalmObservation;
  if (now - processes_observed_at_ < interval) return;
  held_when_observed_ = host.held_bytes;
  observe_processes(now, interval == kCalmObservation ? interval : kFreshCensus);
}

void MemoryWatch::observe_runs(Nanos now) {
  std::vector<Holding> holdings;
  holdings.reserve(shared_memory_.size());
  for (const Party& party : shared_memory_)
    holdings.push_back({fmt::format("{}/tmpfs/{}", party.run.value_or(""), party.test.value_or("")), party});
  std::vector<Holding> in_containers;
  for (const WatchedRun& run : runs_.all()) {
    std::ranges::move(holdings_of_run(run), std::back_inserter(holdings));
    for (const std::size_t place : run.containers().running())
      in_containers.push_back(holding_of_container(run, run.containers()[place], containers_));
  }
  runs_observed_at_ = now;
  holders_.observe_runs(now, std::move(holdings));
  holders_.observe_containers(now, std::move(in_containers));
}

void MemoryWatch::observe_everyone(Nanos now) {
  observe_runs(now);
  if (now - processes_observed_at_ >= kFreshCensus) observe_processes(now, 0ns);
}

// A process that is stuck can hold up the reader. The others then go by their programs' names.
void MemoryWatch::observe_processes(Nanos now, Nanos max_census_age) {
  processes_observed_at_ = now;
  const HolderLedger::NewProcesses fresh =
      holders_.observe_processes(now, census_.rows(max_census_age), containers_);
  if (fresh.empty()) return;
  std::vector<int> pids;
  std::ranges::copy(std::views::keys(fresh), std::back_inserter(pids));
  reader_.read_profiles(std::move(pids), [this, fresh](const HostReader::ByPid<ProcessProfile>& profiles) {
    for (const auto& [pid, profile] : profiles) holders_.add_profile(fresh.at(pid), profile);
  });
}

std::vector<const WatchedRun*> MemoryWatch::runs_in(const std::string& scope) const {
  std::vector<const WatchedRun*> runs;
  for (const WatchedRun& run : runs_.all()) {
    if (scopes_.contains(scope, run.key())) runs.push_back(&run);
  }
  return runs;
}

std::vector<Holding> MemoryWatch::holdings_in(const std::string& scope, Nanos window) const {
  std::set<std::string> run_ids;
  for (const WatchedRun* run : runs_in(scope)) run_ids.insert(run->description().id);
  return holders_.in_scope(scope, run_ids, window);
}

}  // namespace leakwatch
