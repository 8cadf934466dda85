// Incidents: the runs that guards stop, and the processes that are killed for memory.
#include <spdlog/spdlog.h>

#include <algorithm>

#include "engine/incidents/incidents.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxKillsToLocate = 32;

// A container, or a process of no run, may have grown, or been born, since the last census that it lived to
// see.
void bring_up_to_date(std::vector<Holding>& holdings, Holding last_seen) {
  if (last_seen.party.run && last_seen.party.container.empty()) return;
  const auto known = std::ranges::find(holdings, last_seen.key, &Holding::key);
  last_seen.grown_bytes = last_seen.party.bytes;
  if (known == holdings.end()) return holdings.push_back(std::move(last_seen));
  known->grown_bytes += last_seen.party.bytes - known->party.bytes;
  known->party.bytes = last_seen.party.bytes;
}

// The test that a guard names, or else its run.
Holding accused_by(const Finding& reason, const WatchedRun& run, const std::vector<Holding>& holdings) {
  const auto named = reason.tests.empty() ? std::nullopt : std::optional(reason.tests.front());
  for (const Holding& holding : holdings) {
    if (holding.party.test == named) return holding;
  }
  for (const auto& [pid, process] : run.state().processes()) {
    for (const TestId test : run.state().tests_behind(process)) {
      if (run.state().tests()[test].name == named) return holding_in_run(run, test, process);
    }
  }
  const Run& about = run.description();
  return {
      about.id,
      {.run = about.id, .test = named, .pid = run.root_pid(), .command = about.command, .uid = about.uid}};
}

}  // namespace

void Incidents::note_guard(const WatchedRun& run, const Finding& reason) {
  const Nanos now = clock_.now();
  const std::string& run_id = run.description().id;
  Case* found = find_case(std::nullopt, run_id);
  Case& of = found ? *found : open_case(memory_.scopes().all().front(), now);
  of.only_guards |= !found;
  of.stopped_runs.insert(run_id);

  memory_.observe_runs(now);
  black_box_.record_worst(now);
  std::vector<Holding> holdings = memory_.holders().in_runs(of.open.blame_window(now));
  std::erase_if(holdings, [&](const Holding& holding) { return holding.party.run != run_id; });
  const Holding accused = accused_by(reason, run, holdings);
  Party victim = accused.party;
  victim.killed_at = of.epoch + to_seconds(now);
  victim.killed_by = "leakwatch";
  if (reason.bytes) of.open.weigh(now, holdings);  // memory says nothing of who stalled, or held handles
  of.open.note_guard(now, accused, std::move(victim));
  read_handles(of, now);
  black_box_.mark_event(now);
}

void Incidents::locate_kill(Nanos time, const MemoryKill& kill) {
  // A census would no longer show the victim, so only the runs are looked at again.
  memory_.observe_runs(clock_.now());
  black_box_.record_worst(time);
  const HolderLedger holders = memory_.holders().remembering(kill.victim);
  KillScene scene{time,
                  kill,
                  holders.describe(kill.victim, runs_.find(kill.victim.run), memory_.containers()),
                  holders.describe(kill.actor, runs_.find(kill.actor.run), memory_.containers()),
                  holders,
                  memory_.scopes()};
  for (const WatchedRun& run : runs_.all()) scene.run_ids[run.key()] = run.description().id;
  if (kill.by_daemon || kills_to_locate_.size() >= kMaxKillsToLocate) return note_kill(scene, {});

  if (!kills_to_locate_.try_emplace(kill.victim.pid, std::move(scene)).second) return;
  reader_.read_cgroups_of_kill(kill, holders.cgroups_of(kill.victim), memory_.scopes().host().sample,
                               [this, pid = kill.victim.pid](const std::vector<CgroupAtKill>& above) {
                                 if (const auto located = kills_to_locate_.extract(pid))
                                   note_kill(located.mapped(), above);
                               });
}

void Incidents::note_kill(const KillScene& scene, const std::vector<CgroupAtKill>& above) {
  const Nanos now = clock_.now();
  const MemoryKill& kill = scene.kill;
  const ScopeStatus status =
      kill.by_daemon ? scene.scopes.all().front() : scene.scopes.scope_of_kill(kill.victim.run, above);
  Case* found = find_case(status.scope, scene.victim.party.run);
  Case& of = found ? *found : open_case(status, scene.time);
  of.only_guards = false;

  std::set<std::string> runs_in_scope;
  for (const auto& [key, id] : scene.run_ids) {
    if (scene.scopes.contains(status.scope, key)) runs_in_scope.insert(id);
  }
  std::vector<Holding> holdings =
      scene.holders.in_scope(status.scope, runs_in_scope, of.open.blame_window(now));
  bring_up_to_date(holdings, scene.victim);
  if (!kill.by_daemon) bring_up_to_date(holdings, scene.actor);
  if (kill.victim.run != 0 && scene.victim.party.run && runs_in_scope.empty())
    holdings.push_back(scene.victim);  // too new to be placed
  of.open.weigh(now, holdings);

  Party killed = scene.victim.party;
  killed.killed_at = of.epoch + to_seconds(scene.time);
  killed.killed_by = kill.by_daemon ? kill.actor.title : "kernel";
  spdlog::warn("{} killed {} (pid {}) for memory; see `leakwatch export {}`", printable(killed.killed_by),
               printable(killed.command), killed.pid, of.open.incident().id);
  of.open.note_kill(now, std::move(killed), kill.by_daemon ? std::nullopt : std::optional(scene.actor.party));
  read_handles(of, now);
  black_box_.mark_event(now);
}

}  // namespace leakwatch
