#include "engine/guards/ceilings.h"

#include <algorithm>
#include <csignal>

#include "engine/run/held_by_test.h"

namespace leakwatch {
namespace {

constexpr Nanos kConfirmationLimit = 2s;

Totals totals_of(const WatchedRun& run) {
  return {run.bytes_under(run.settings().guards), run.state().handles()};
}

std::optional<Ceiling> ceiling_passed_by(const WatchedRun& run) {
  return passed_ceiling(run.settings().guards, totals_of(run));
}

Bytes overcount_of(const RunState& state) {
  Bytes counted = 0;
  for (const auto& [pid, process] : state.processes())
    counted += process.footprint.levels().memory_bytes - process.footprint.levels().inherited_bytes;
  return counted - state.memory_bytes();
}

bool may_share_memory(const RunState& state) {
  const auto maps_shmem = [](const auto& entry) {
    return entry.second.footprint.levels().shmem_bytes >= kMiB;
  };
  return std::ranges::count_if(state.processes(), maps_shmem) > 1;
}

std::map<std::string, std::int64_t> held_by_name(const WatchedRun& run, Ceiling ceiling) {
  const RunState& state = run.state();
  std::map<std::string, std::int64_t> held;
  for (const auto& [pid, process] : state.processes()) {
    const auto amounts =
        ceiling == Ceiling::memory ? state.holdings(process, 64 * kKiB) : handles_by_test(state, process);
    for (const auto& [test, amount] : amounts) held[state.tests()[test].name] += amount;
  }
  if (ceiling != Ceiling::memory || !run.settings().guards.count_containers) return held;
  for (const std::size_t place : run.containers().running()) {
    const ContainerFacts& facts = run.containers()[place];
    if (facts.tests.size() == 1) held[state.tests()[facts.tests.front()].name] += facts.container.end_bytes;
  }
  return held;
}

}  // namespace

Viewer Ceilings::authority_for(const WatchedRun& run) const {
  const Guards& own = run.settings().guards;
  const Guards& host = settings_.run.guards;
  return stopper_.authority_over(run, !host.dry_run && own.max_memory_bytes == host.max_memory_bytes &&
                                          own.max_handles == host.max_handles);
}

void Ceilings::arm(const WatchedRun& run, const Watch& watch) {
  const Guards& guards = run.settings().guards;
  if (guards.dry_run || stopper_.is_stopping(run.key())) return;
  KernelCeilings ceilings{.handles = guards.max_handles, .round = watch.round};
  if (guards.max_memory_bytes) ceilings.memory_bytes = *guards.max_memory_bytes + watch.overcount_bytes;
  control_.set_ceilings(run.key(), ceilings, authority_for(run));
}

void Ceilings::on_event(const Event& event, const WatchedRun* run) {
  if (!run) return;
  const Guards& guards = run->settings().guards;
  if (std::holds_alternative<RunBegan>(event.what) || std::holds_alternative<RunDescribed>(event.what)) {
    if (guards.max_memory_bytes || guards.max_handles) arm(*run, watches_[run->key()]);
    return;
  }

  const auto found = watches_.find(run->key());
  const auto* passed = std::get_if<CeilingPassed>(&event.what);
  if (found == watches_.end() || (!passed && !ceiling_passed_by(*run))) return;
  Watch& watch = found->second;
  if (!watch.confirming) watch.focus = {event.pid, event.tid};
  if (passed && passed->killed) return report(*run, Ceiling::memory);
  if (const LiveProcess* process = passed ? run->state().find_process(event.pid) : nullptr)
    watch.paused.push_back(identity_of(*process));
  // Otherwise the probes' word is about to follow, or the next tick will do.
  if (passed || guards.dry_run) examine(*run, watch);
}

void Ceilings::on_tick(Nanos) {
  for (const WatchedRun& run : runs_.all()) {
    const auto found = watches_.find(run.key());
    if (found == watches_.end() || found->second.confirming) continue;
    Watch& watch = found->second;
    if (const Bytes overcount = overcount_of(run.state()); overcount < watch.overcount_bytes) {
      watch.overcount_bytes = overcount;
      arm(run, watch);
    }
    if (ceiling_passed_by(run)) examine(run, watch);
  }
}

void Ceilings::examine(const WatchedRun& run, Watch& watch) {
  if (std::exchange(watch.confirming, true)) return;
  const auto finish = [this, key = run.key(), round = watch.round] { conclude(key, round); };
  if (ceiling_passed_by(run) == Ceiling::handles || !may_share_memory(run.state())) return finish();
  shared_pages_.measure_now(run, finish);
  clock_.after(kConfirmationLimit, finish);
}

void Ceilings::conclude(RunKey key, std::uint32_t round) {
  const auto found = watches_.find(key);
  if (found == watches_.end() || found->second.round != round) return;
  const WatchedRun& run = *runs_.find(key);
  if (const auto ceiling = ceiling_passed_by(run)) return report(run, *ceiling);
  resume(run, found->second);
}

void Ceilings::report(const WatchedRun& run, Ceiling ceiling) {
  const Guards& guards = run.settings().guards;
  Finding finding = ceiling_finding(ceiling, guards, totals_of(run), held_by_name(run, ceiling));
  if (ceiling == Ceiling::memory && guards.count_containers && run.containers().bytes() > 0)
    finding.evidence = format_size(run.containers().bytes()) + " of that was in its containers.";
  for (const auto& [pid, process] : run.state().processes()) {
    if (ceiling == Ceiling::memory)
      std::ranges::move(process.memory.origins(), std::back_inserter(finding.origins));
  }
  const Focus focus = watches_.extract(run.key()).mapped().focus;
  stopper_.stop(run, {std::move(finding), authority_for(run), focus, guards.dry_run});
}

void Ceilings::resume(const WatchedRun& run, Watch& watch) {
  ++watch.round;
  watch.confirming = false;
  watch.overcount_bytes = overcount_of(run.state());
  arm(run, watch);
  if (stopper_.is_stopping(run.key())) return;
  for (const Identity paused : std::exchange(watch.paused, {})) control_.send(paused, SIGCONT, kAdmin);
}

// Nothing that a ceiling paused may stay paused once nobody watches.
void Ceilings::on_run_ending(const WatchedRun& run) {
  const auto watch = watches_.extract(run.key());
  if (!watch) return;
  control_.set_ceilings(run.key(), {}, kAdmin);
  for (const Identity paused : watch.mapped().paused) control_.send(paused, SIGCONT, kAdmin);
}

}  // namespace leakwatch
