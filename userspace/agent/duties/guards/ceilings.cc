#include "agent/duties/guards/ceilings.h"

#include <algorithm>
#include <csignal>

#include "agent/duties/measuring/shared_pages.h"

namespace leakwatch {
namespace {

constexpr Nanos kConfirmationLimit = 2s;

Totals totals_of(const RunState& state) { return {state.memory_bytes(), state.handles()}; }

Bytes overcount_of(const RunState& state) {
  Bytes counted = 0;
  for (const auto& [pid, process] : state.processes()) {
    counted += process.footprint.levels().memory_bytes - process.footprint.levels().inherited_bytes;
  }
  return counted - state.memory_bytes();
}

bool may_share_memory(const RunState& state) {
  const auto maps_shmem = [](const auto& entry) {
    return entry.second.footprint.levels().shmem_bytes >= kMiB;
  };
  return std::ranges::count_if(state.processes(), maps_shmem) > 1;
}

std::map<TestId, std::int64_t> handles_by_test(const RunState& state, const LiveProcess& process) {
  std::map<TestId, std::int64_t> held;
  std::int64_t unlisted = process.footprint.levels().handles;
  if (process.host) {
    for (const auto& [fd, entry] : process.host->handles().held()) {
      if (entry.owner.kind == Owner::Kind::test) ++held[entry.owner.index];
      --unlisted;
    }
  }
  // What has been opened since the last boundary is the work of the tests that are running.
  const std::vector<TestId> behind = state.tests_behind(process);
  unlisted = std::clamp<std::int64_t>(unlisted, 0, std::max(process.footprint.handles(), 0));
  for (const TestId test : behind) held[test] += unlisted / std::ssize(behind);
  return held;
}

std::map<std::string, std::int64_t> held_by_name(const RunState& state, Ceiling ceiling) {
  std::map<std::string, std::int64_t> held;
  for (const auto& [pid, process] : state.processes()) {
    const auto amounts =
        ceiling == Ceiling::memory ? state.holdings(process, 64 * kKiB) : handles_by_test(state, process);
    for (const auto& [test, amount] : amounts) held[state.tests()[test].name] += amount;
  }
  return held;
}

}  // namespace

void Ceilings::on_run_begun(WatchedRun& run) {
  const Guards& guards = run.settings.guards;
  if (guards.max_memory_bytes || guards.max_handles) arm(run, watches_[run.key]);
}

void Ceilings::arm(const WatchedRun& run, const Watch& watch) {
  const Guards& guards = run.settings.guards;
  if (guards.dry_run || agent_.duty<Stopper>()->is_stopping(run.key)) return;
  KernelCeilings ceilings{.handles = guards.max_handles, .round = watch.round};
  if (guards.max_memory_bytes) ceilings.memory_bytes = *guards.max_memory_bytes + watch.overcount_bytes;
  agent_.probes.set_ceilings(run.key, ceilings);
}

void Ceilings::on_event(const Event& event, WatchedRun* run) {
  const auto found = run ? watches_.find(run->key) : watches_.end();
  if (found == watches_.end()) return;
  Watch& watch = found->second;
  const auto* passed = std::get_if<CeilingPassed>(&event.what);
  const auto ceiling = passed_ceiling(run->settings.guards, totals_of(run->state));
  if (!passed && !ceiling) return;

  if (!watch.confirming) watch.focus = {event.pid, event.tid};
  if (passed && passed->killed) return report(*run, Ceiling::memory);
  if (const LiveProcess* process = passed ? run->state.find_process(event.pid) : nullptr) {
    watch.paused.push_back({event.pid, process->record.born_ns});
  }
  // Otherwise the probes' word is about to follow, or the next tick will do.
  if (passed || run->settings.guards.dry_run) examine(*run, watch);
}

void Ceilings::on_tick(Nanos) {
  for (const auto& [key, run] : agent_.runs.all()) {
    const auto found = watches_.find(key);
    if (found == watches_.end() || found->second.confirming) continue;
    Watch& watch = found->second;
    if (const Bytes overcount = overcount_of(run->state); overcount < watch.overcount_bytes) {
      watch.overcount_bytes = overcount;
      arm(*run, watch);
    }
    if (passed_ceiling(run->settings.guards, totals_of(run->state))) examine(*run, watch);
  }
}

void Ceilings::examine(WatchedRun& run, Watch& watch) {
  if (watch.confirming) return;
  watch.confirming = true;
  const auto finish = [this, key = run.key, round = watch.round] { conclude(key, round); };
  const bool for_handles = passed_ceiling(run.settings.guards, totals_of(run.state)) == Ceiling::handles;
  if (for_handles || !may_share_memory(run.state)) return finish();
  agent_.duty<SharedPages>()->measure_now(run, finish);
  agent_.loop.after(kConfirmationLimit, finish);
}

void Ceilings::conclude(RunKey key, std::uint32_t round) {
  const auto found = watches_.find(key);
  if (found == watches_.end() || found->second.round != round) return;
  WatchedRun& run = *agent_.runs.find(key);
  if (const auto ceiling = passed_ceiling(run.settings.guards, totals_of(run.state)))
    return report(run, *ceiling);
  resume(run, found->second);
}

void Ceilings::report(WatchedRun& run, Ceiling ceiling) {
  Finding finding =
      ceiling_finding(ceiling, run.settings.guards, totals_of(run.state), held_by_name(run.state, ceiling));
  for (const auto& [pid, process] : run.state.processes()) {
    if (ceiling == Ceiling::memory)
      std::ranges::move(process.memory.origins(), std::back_inserter(finding.origins));
  }
  agent_.duty<Stopper>()->stop(run, std::move(finding), watches_.at(run.key).focus);
  watches_.erase(run.key);
}

void Ceilings::resume(const WatchedRun& run, Watch& watch) {
  ++watch.round;
  watch.confirming = false;
  watch.overcount_bytes = overcount_of(run.state);
  arm(run, watch);
  if (agent_.duty<Stopper>()->is_stopping(run.key)) return;
  for (const Identity paused : std::exchange(watch.paused, {})) {
    if (const auto process = ProcessDirectory::open(paused)) process->send(SIGCONT);
  }
}

Duty::Epilogue Ceilings::on_run_ending(WatchedRun& run) {
  if (auto watch = watches_.extract(run.key)) resume(run, watch.mapped());
  return nullptr;
}

}  // namespace leakwatch
