#include "engine/pressure/memory_alerts.h"

#include "judge/pressure/wording.h"

namespace leakwatch {
namespace {

constexpr Nanos kRefreshEvery = 450ms;
constexpr Nanos kAlarmRemembered = 30min;
// Until the first run's memory is back, a second would be blamed for it.
constexpr Nanos kRestAfterStop = 10s;

}  // namespace

void MemoryAlerts::on_event(const Event& event, const WatchedRun*) {
  if (!std::holds_alternative<MemorySampled>(event.what)) return;
  const Nanos now = event.time;
  for (const ScopeStatus& status : memory_.scopes().all()) {
    if (status.forecast.level) alarms_[status.scope].troubled_at = now;
  }
  for (auto& [scope, alarm] : alarms_) follow(scope, alarm, now);
  std::erase_if(alarms_,
                [&](const auto& entry) { return now - entry.second.troubled_at > kAlarmRemembered; });
}

// A cgroup whose runs have ended has no status any more, and counts as recovered.
void MemoryAlerts::follow(const std::string& scope, ScopeAlarm& alarm, Nanos now) {
  const ScopeStatus* status = settings_.alerts.enabled ? memory_.scopes().find(scope) : nullptr;
  const auto level = status ? status->forecast.level : std::nullopt;
  const EpisodeChange change = alarm.episode.update(now, level, !status || has_recovered(status->sample));
  if (change == EpisodeChange::resolved) {
    incidents_.note_resolved(scope);
    return alerts_.resolve(
        scope, fmt::format("the memory of {} is calm again", describe_scope(machine_.host_name(), scope)),
        memory_.runs_in(scope));
  }
  if (!level || (change == EpisodeChange::none && now - alarm.refreshed_at < kRefreshEvery)) return;

  alarm.refreshed_at = now;
  if (change != EpisodeChange::none) memory_.observe_everyone(now);
  const Forecast& forecast = status->forecast;
  const Blame blame =
      assign_blame(memory_.holdings_in(scope, from_seconds(forecast.window_seconds)), forecast);
  Notice notice = notice_of(*status, *alarm.episode.level(), blame);
  if (change == EpisodeChange::none) {
    alerts_.refresh(scope, notice);
  } else {
    notice.incident = incidents_.note_alert(*status, notice, blame.run);
    alerts_.announce(scope, notice, memory_.runs_in(scope));
  }
  if (level == AlertLevel::critical && settings_.alerts.stop_culprit) stop_culprit(blame, notice, alarm, now);
}

void MemoryAlerts::stop_culprit(const Blame& blame, const Notice& notice, ScopeAlarm& alarm, Nanos now) {
  const WatchedRun* run = runs_.find(blame.run.value_or(""));
  if (!run || now < alarm.may_stop_at) return;
  alarm.may_stop_at = now + kRestAfterStop;
  // Only the operator can make this a dry run, or any job could opt out.
  StopOrder order{.reason = {.kind = FindingKind::ceiling,
                             .bytes = run->state().memory_bytes(),
                             .what = "this run is behind a critical alert: " + notice.headline,
                             .subject = "critical alert",
                             .advice = "The host's operator has such runs stopped (alerts.stop_culprit)."},
                  .authority = kAdmin,
                  .dry_run = settings_.run.guards.dry_run};
  for (const Party& suspect : blame.suspects) {
    if (suspect.run != blame.run) continue;
    order.takes_containers |= !suspect.container.empty();
    if (suspect.test) order.reason.tests.push_back(*suspect.test);
    if (order.focus.pid == 0) order.focus.pid = suspect.pid;
  }
  stopper_.stop(*run, std::move(order));
}

Notice MemoryAlerts::notice_of(const ScopeStatus& status, AlertLevel level, const Blame& blame) const {
  const Forecast& forecast = status.forecast;
  Notice notice{.level = level,
                .trouble = forecast.trouble,
                .scope = status.scope,
                .headline = alert_headline(describe_scope(machine_.host_name(), status.scope), forecast),
                .seconds_left = forecast.seconds_left,
                .headroom_bytes = forecast.headroom_bytes,
                .suspects = blame.suspects};
  if (const WatchedRun* run =
          blame.suspects.empty() ? nullptr : runs_.find(blame.suspects.front().run.value_or("")))
    notice.job = run->description().job;
  notice.message = alert_message(notice.headline, describe_blame(blame), notice.job);
  return notice;
}

}  // namespace leakwatch
