#include "agent/duties/pressure/incidents.h"

#include <spdlog/spdlog.h>

#include "agent/duties/measuring/origins.h"
#include "host/processes.h"
#include "judge/findings/patterns.h"
#include "judge/incident/privacy.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kIncidentIdDigits = 10;
constexpr std::size_t kMaxOpenIncidents = 16;
constexpr Nanos kLeadUpWithoutForecast = 30s;
constexpr Nanos kHandlesLast = 3s;
constexpr std::size_t kCulpritsWithHandles = 4;
constexpr std::size_t kMaxHandlesRead = 100'000;
constexpr std::size_t kMaxHandleGroups = 20;
constexpr std::size_t kStacksOfGrowth = 5;

// A process of no run may have grown, or been born, since the last census that it lived to see.
void bring_up_to_date(std::vector<Holding>& holdings, Holding last_seen) {
  if (last_seen.party.run) return;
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
  for (const auto& [pid, process] : run.state.processes()) {
    for (const TestId test : run.state.tests_behind(process)) {
      if (run.state.tests()[test].name == named) return holding_in_run(run, test, process);
    }
  }
  const Run& about = run.state.description();
  return {about.id,
          {.run = about.id, .test = named, .pid = run.root_pid, .command = about.command, .uid = about.uid}};
}

}  // namespace

Incidents::Incidents(Agent& agent, MemoryWatch& memory, BlackBox& black_box)
    : agent_(agent), memory_(memory), black_box_(black_box), reader_(agent.loop, "handles") {}

void Incidents::on_event(const Event& event, WatchedRun* run) {
  if (run) check_for_guard(*run);
  if (const auto* kill = std::get_if<MemoryKill>(&event.what)) note_kill(event.time, *kill);
}

void Incidents::on_tick(Nanos now) {
  for (const auto& [key, run] : agent_.runs.all()) check_for_guard(*run);
  for (Case& of : cases_) {
    for (const std::string& scope : of.alerting_scopes) {
      const ScopeStatus* status = memory_.find_scope(scope);
      if (!status || !status->forecast.level) continue;
      of.open.weigh(now, memory_.holdings_in(scope, of.open.blame_window(now)));
      read_handles(of, now);
    }
    black_box_.keep({of.open.incident(), of.epoch});
  }
  std::erase_if(cases_, [&](Case& of) {
    const bool over = of.open.is_over(now, !of.alerting_scopes.empty());
    if (over) close(of, now);
    return over;
  });
}

Duty::Epilogue Incidents::on_run_ending(WatchedRun& run) {
  check_for_guard(run);
  stopped_.erase(run.key);
  return nullptr;
}

void Incidents::on_run_judged(const Report& report) {
  for (Case& of : cases_) {
    if (of.stopped_runs.erase(report.run.id) == 0) continue;
    for (const Finding& finding : report.findings) {
      if (finding.severity == Severity::fatal) of.open.note_stacks(finding.stacks);
    }
  }
}

void Incidents::on_stop() {
  for (Case& of : cases_) close(of, monotonic_now());
}

std::string Incidents::note_alert(const ScopeStatus& status, const Notice& notice,
                                  const std::optional<std::string>& run) {
  const Nanos now = status.sample.time;
  Case* found = find_case(status.scope, run);
  Case& of = found ? *found : open_case(status, now);
  of.only_guards = false;
  of.alerting_scopes.insert(status.scope);
  const Party first = notice.suspects.empty() ? Party{} : notice.suspects.front();
  of.open.note_alert(now, {of.epoch + to_seconds(now), notice.level, first.run, first.test, notice.message,
                           notice.headline, common_owner(notice.suspects)});
  black_box_.mark_event(now);
  if (of.open.incident().stacks.empty()) name_growth(of.open.incident().id, first);
  return of.open.incident().id;
}

// The alert does not wait for this; the stacks join its incident when they are ready.
void Incidents::name_growth(const std::string& incident, const Party& suspect) {
  for (const auto& [key, run] : agent_.runs.all()) {
    const LiveProcess* process = run->state.find_process(suspect.pid);
    if (!process || run->state.description().id != suspect.run) continue;
    agent_.duty<Origins>()->name_memory(*process, [this, incident](std::vector<Stack> stacks) {
      stacks.resize(std::min(stacks.size(), kStacksOfGrowth));
      for (Case& of : cases_) {
        if (of.open.incident().id == incident && of.open.incident().stacks.empty())
          of.open.note_stacks(stacks);
      }
    });
  }
}

void Incidents::note_resolved(const std::string& scope) {
  for (Case& of : cases_) of.alerting_scopes.erase(scope);
}

void Incidents::check_for_guard(const WatchedRun& run) {
  const auto reason = std::ranges::find(run.witnessed, Severity::fatal, &Finding::severity);
  if (reason != run.witnessed.end() && stopped_.insert(run.key).second) note_guard(run, *reason);
}

void Incidents::note_guard(const WatchedRun& run, const Finding& reason) {
  const Nanos now = monotonic_now();
  const std::string& run_id = run.state.description().id;
  Case* found = find_case(std::nullopt, run_id);
  Case& of = found ? *found : open_case(memory_.scopes().front(), now);
  of.only_guards |= !found;
  of.stopped_runs.insert(run_id);

  memory_.look_at_runs(now);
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

void Incidents::note_kill(Nanos time, const MemoryKill& kill) {
  const Nanos now = monotonic_now();
  const ScopeStatus status = memory_.scope_of_kill(kill);
  const Holding victim = memory_.holders().describe(kill.victim);
  const Holding actor = memory_.holders().describe(kill.actor);
  Case* found = find_case(status.scope, victim.party.run);
  Case& of = found ? *found : open_case(status, time);
  of.only_guards = false;

  // The census would no longer show the victim, so what the last one showed is weighed.
  memory_.look_at_runs(now);
  std::vector<Holding> holdings = memory_.holdings_in(status.scope, of.open.blame_window(now));
  bring_up_to_date(holdings, victim);
  if (!kill.by_daemon) bring_up_to_date(holdings, actor);
  if (victim.party.run && memory_.runs_in(status.scope).empty())
    holdings.push_back(victim);  // too new to be placed
  of.open.weigh(now, holdings);

  Party killed = victim.party;
  killed.killed_at = of.epoch + to_seconds(time);
  killed.killed_by = kill.by_daemon ? kill.actor.title : "kernel";
  spdlog::warn("{} killed {} (pid {}) for memory; see `leakwatch export {}`", printable(killed.killed_by),
               printable(killed.command), killed.pid, of.open.incident().id);
  of.open.note_kill(now, std::move(killed), kill.by_daemon ? std::nullopt : std::optional(actor.party));
  read_handles(of, now);
  black_box_.mark_event(now);
}

// Trouble belongs to the incident of its scope, or to one that blames the same run.
Incidents::Case* Incidents::find_case(const std::optional<std::string>& scope,
                                      const std::optional<std::string>& run) {
  const auto found = std::ranges::find_if(cases_, [&](const Case& of) {
    const bool same_scope = scope && !of.only_guards &&
                            (of.open.incident().scope == scope || of.alerting_scopes.contains(*scope));
    return same_scope || (run && of.open.blames_run(*run));
  });
  return found == cases_.end() ? nullptr : &*found;
}

Incidents::Case& Incidents::open_case(const ScopeStatus& status, Nanos now) {
  if (cases_.size() == kMaxOpenIncidents) {
    close(cases_.front(), now);
    cases_.pop_front();
  }
  const double epoch = unix_now() - to_seconds(monotonic_now());
  Incident incident{.id = random_id(kIncidentIdDigits),
                    .host = host_name(),
                    .scope = status.scope,
                    .started_at = epoch + to_seconds(now),
                    .total_bytes = memory_.host().sample.capacity_bytes,
                    .swap_total_bytes = memory_.host().swap_total_bytes};
  if (status.scope != kHostScope) incident.limit_bytes = status.sample.capacity_bytes;
  // Only the end of the forecast's window: a server that had finished loading before that is a bystander.
  const Nanos lead_up =
      status.forecast.level ? from_seconds(status.forecast.window_seconds / 3) : kLeadUpWithoutForecast;
  return cases_.emplace_back(Case{OpenIncident(std::move(incident), now, lead_up), epoch});
}

void Incidents::read_handles(Case& of, Nanos now) {
  if (now < of.handles_due || reader_.backlog() > kMaxOpenIncidents) return;
  std::vector<Holding> culprits = of.open.culprits();
  if (culprits.empty()) return;
  of.handles_due = now + kHandlesLast;
  culprits.resize(std::min(culprits.size(), kCulpritsWithHandles));
  reader_.submit(
      [culprits = std::move(culprits)]() mutable {
        for (Holding& culprit : culprits)
          culprit.party.handles =
              group_handles(read_open_handles(culprit.party.pid, kMaxHandlesRead), kMaxHandleGroups);
        return std::move(culprits);
      },
      [this, id = of.open.incident().id](std::vector<Holding> read) {
        for (Case& same : cases_) {
          if (same.open.incident().id != id) continue;
          for (Holding& culprit : read) same.open.note_handles(culprit.key, std::move(culprit.party.handles));
        }
      });
}

void Incidents::close(Case& of, Nanos now) {
  Incident incident = of.open.incident();
  incident.ended_at = of.epoch + to_seconds(now);
  black_box_.keep({std::move(incident), of.epoch});
}

}  // namespace leakwatch
