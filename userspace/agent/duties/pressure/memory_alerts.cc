#include "agent/duties/pressure/memory_alerts.h"

#include <fmt/core.h>

#include "agent/duties/guards/stopper.h"
#include "judge/pressure/wording.h"
#include "kernel/machine.h"

namespace leakwatch {
namespace {

constexpr Nanos kRefreshEvery = 450ms;
constexpr Nanos kRestAfterStop =
    10s;  // until the first one's memory is back, a second would be blamed for it
constexpr Nanos kAlarmRemembered = 30min;

}  // namespace

MemoryAlerts::MemoryAlerts(Agent& agent, MemoryWatch& memory, Incidents& incidents, Alerts& alerts)
    : agent_(agent), memory_(memory), incidents_(incidents), alerts_(alerts) {}

void MemoryAlerts::on_tick(Nanos now) {
  for (const ScopeStatus& status : memory_.scopes()) {
    if (status.forecast.level) alarms_[status.scope].troubled_at = now;
  }
  for (auto& [scope, alarm] : alarms_) follow(scope, alarm, now);
  std::erase_if(alarms_,
                [&](const auto& entry) { return now - entry.second.troubled_at > kAlarmRemembered; });
}

// A cgroup whose runs have ended has no status any more, and counts as recovered.
void MemoryAlerts::follow(const std::string& scope, ScopeAlarm& alarm, Nanos now) {
  const ScopeStatus* status = agent_.settings.alerts.enabled ? memory_.find_scope(scope) : nullptr;
  const auto level = status ? status->forecast.level : std::nullopt;
  const EpisodeChange change = alarm.episode.update(now, level, !status || has_recovered(status->sample));
  if (change == EpisodeChange::resolved) {
    incidents_.note_resolved(scope);
    return alerts_.resolve(scope,
                           fmt::format("the memory of {} is calm again", describe_scope(host_name(), scope)),
                           memory_.runs_in(scope));
  }
  if (!level || (change == EpisodeChange::none && now - alarm.refreshed_at < kRefreshEvery)) return;

  alarm.refreshed_at = now;
  if (change != EpisodeChange::none) memory_.look_closely(now);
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
  if (level == AlertLevel::critical && agent_.settings.alerts.stop_culprit)
    stop_culprit(blame, notice, alarm, now);
}

void MemoryAlerts::stop_culprit(const Blame& blame, const Notice& notice, ScopeAlarm& alarm, Nanos now) {
  WatchedRun* run = find_run(blame.run);
  auto* stopper = agent_.duty<Stopper>();
  if (!run || !stopper || now < alarm.may_stop_at) return;
  alarm.may_stop_at = now + kRestAfterStop;
  Finding reason{.kind = FindingKind::ceiling,
                 .bytes = run->state.memory_bytes(),
                 .what = "this run is behind a critical alert: " + notice.headline,
                 .subject = "critical alert",
                 .advice = "The host's operator has such runs stopped (alerts.stop_culprit)."};
  Focus focus;
  for (const Party& suspect : blame.suspects) {
    if (suspect.run != blame.run) continue;
    if (suspect.test) reason.tests.push_back(*suspect.test);
    if (focus.pid == 0) focus.pid = suspect.pid;
  }
  stopper->stop(*run, std::move(reason), focus);
}

Notice MemoryAlerts::notice_of(const ScopeStatus& status, AlertLevel level, const Blame& blame) const {
  const Forecast& forecast = status.forecast;
  Notice notice{.level = level,
                .trouble = forecast.trouble,
                .scope = status.scope,
                .headline = alert_headline(describe_scope(host_name(), status.scope), forecast),
                .seconds_left = forecast.seconds_left,
                .headroom_bytes = forecast.headroom_bytes,
                .suspects = blame.suspects};
  if (const WatchedRun* run = blame.suspects.empty() ? nullptr : find_run(blame.suspects.front().run)) {
    notice.job = run->state.description().job;
  }
  notice.message = alert_message(notice.headline, describe_blame(blame), notice.job);
  return notice;
}

WatchedRun* MemoryAlerts::find_run(const std::optional<std::string>& id) const {
  for (const auto& [key, run] : agent_.runs.all()) {
    if (run->state.description().id == id) return run.get();
  }
  return nullptr;
}

}  // namespace leakwatch
