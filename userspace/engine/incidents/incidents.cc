#include "engine/incidents/incidents.h"

#include <algorithm>

#include "judge/findings/origins.h"
#include "judge/incident/privacy.h"
#include "judge/pressure/episode.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxOpenIncidents = 16;
constexpr Nanos kLeadUpWithoutForecast = 30s;
constexpr Nanos kHandlesLast = 3s;
constexpr std::size_t kCulpritsWithHandles = 4;
constexpr std::size_t kStacksOfGrowth = 5;

}  // namespace

void Incidents::on_event(const Event& event, const WatchedRun* run) {
  if (const auto* kill = std::get_if<MemoryKill>(&event.what)) locate_kill(event.time, *kill);
  const auto* guard = std::get_if<GuardReported>(&event.what);
  if (guard && run && guard->finding.severity == Severity::fatal && stopped_.insert(run->key()).second)
    note_guard(*run, guard->finding);
}

void Incidents::on_tick(Nanos now) {
  for (Case& of : cases_) {
    bool is_calm = true;
    for (const std::string& scope : of.alerting_scopes) {
      const ScopeStatus* status = memory_.scopes().find(scope);
      if (status && (status->forecast.level || !has_recovered(status->sample))) is_calm = false;
      if (!status || !status->forecast.level) continue;
      of.open.weigh(now, memory_.holdings_in(scope, of.open.blame_window(now)));
      read_handles(of, now);
    }
    if (is_calm) of.open.note_calm(now, !of.alerting_scopes.empty());
    black_box_.keep({of.open.incident(), of.epoch});
  }
  std::erase_if(cases_, [&](Case& of) {
    const bool over = of.open.is_over(now, !of.alerting_scopes.empty());
    if (over) close(of, now);
    return over;
  });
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
  for (const auto& [pid, scene] : std::exchange(kills_to_locate_, {})) note_kill(scene, {});
  for (Case& of : cases_) close(of, clock_.now());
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

void Incidents::note_resolved(const std::string& scope) {
  for (Case& of : cases_) of.alerting_scopes.erase(scope);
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

Incidents::Case* Incidents::find_case_by_id(const std::string& id) {
  const auto found = std::ranges::find(cases_, id, [](const Case& of) { return of.open.incident().id; });
  return found == cases_.end() ? nullptr : &*found;
}

Incidents::Case& Incidents::open_case(const ScopeStatus& status, Nanos now) {
  if (cases_.size() == kMaxOpenIncidents) {
    close(cases_.front(), now);
    cases_.pop_front();
  }
  const double epoch = clock_.epoch();
  const HostMemory& host = memory_.scopes().host();
  Incident incident{.id = machine_.new_id(),
                    .host = machine_.host_name(),
                    .scope = status.scope,
                    .started_at = epoch + to_seconds(now),
                    .total_bytes = host.sample.capacity_bytes,
                    .swap_total_bytes = host.swap_total_bytes};
  if (status.scope != kHostScope) incident.limit_bytes = status.sample.capacity_bytes;
  // Only the end of the forecast's window: a server that had finished loading before that is a bystander.
  const Nanos lead_up =
      status.forecast.level ? from_seconds(status.forecast.window_seconds / 3) : kLeadUpWithoutForecast;
  return cases_.emplace_back(Case{OpenIncident(std::move(incident), now, lead_up), epoch});
}

void Incidents::close(Case& of, Nanos now) {
  Incident incident = of.open.incident();
  incident.ended_at = of.epoch + to_seconds(now);
  black_box_.keep({std::move(incident), of.epoch});
}

// The alert does not wait for this; the stacks join its incident when they are ready.
void Incidents::name_growth(const std::string& incident, const Party& suspect) {
  const WatchedRun* run = runs_.find(suspect.run.value_or(""));
  const LiveProcess* process = run ? run->state().find_process(suspect.pid) : nullptr;
  if (!process) return;
  const std::vector<OriginShare> shares = process->memory.origins();
  reader_.name_origins(origins_to_name(shares),
                       [this, incident, shares, pid = suspect.pid](const OriginNames& names) {
                         Case* of = find_case_by_id(incident);
                         if (!of || !of->open.incident().stacks.empty()) return;
                         std::vector<Stack> stacks = stacks_of(shares, names);
                         stacks.resize(std::min(stacks.size(), kStacksOfGrowth));
                         for (Stack& stack : stacks) stack.pid = pid;
                         of->open.note_stacks(std::move(stacks));
                       });
}

void Incidents::read_handles(Case& of, Nanos now) {
  if (now < of.handles_due) return;
  std::vector<Holding> culprits = of.open.culprits();
  if (culprits.empty()) return;
  of.handles_due = now + kHandlesLast;
  culprits.resize(std::min(culprits.size(), kCulpritsWithHandles));
  std::vector<int> pids;
  std::ranges::transform(culprits, std::back_inserter(pids),
                         [](const Holding& culprit) { return culprit.party.pid; });
  reader_.read_handles(std::move(pids), [this, culprits, id = of.open.incident().id](auto handles) {
    Case* same = find_case_by_id(id);
    if (!same) return;
    for (const Holding& culprit : culprits) same->open.note_handles(culprit.key, handles[culprit.party.pid]);
  });
}

}  // namespace leakwatch
