#include "agent/duties/pressure/alerts.h"

#include <spdlog/spdlog.h>

#include "judge/incident/privacy.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kAlertIdDigits = 10;
constexpr Nanos kPatienceForSinks = 3s;

void log_failed_delivery(const std::string& sink, const Attempt& last) {
  if (last.delivery != Delivery::done)
    spdlog::error("an alert did not reach the {} sink: {}", sink, printable(last.why));
}

auto sinks_in(const AlertSettings& settings) {
  return std::tie(settings.webhook, settings.slack, settings.alertmanager, settings.command);
}

std::string alert_line(const Notice& notice) {
  return fmt::format("{}: {}", notice.resolved ? "resolved" : name_of(notice.level), notice.message);
}

}  // namespace

Alerts::Alerts(Agent& agent)
    : agent_(agent),
      sinks_(agent.settings.alerts),
      notifier_(std::make_shared<Notifier>(sinks_, log_failed_delivery)) {}

void Alerts::on_settings_changed() {
  if (sinks_in(sinks_) == sinks_in(agent_.settings.alerts)) return;
  sinks_ = agent_.settings.alerts;
  if (!retirement_) retirement_.emplace(agent_.loop, "old sinks");
  retirement_->submit(
      [old = std::exchange(notifier_, std::make_shared<Notifier>(sinks_, log_failed_delivery))] {
        old->drain(kPatienceForSinks);
      });
  for (const auto& [key, notice] : open_) notifier_->post(notice);
}

void Alerts::on_stop() {
  while (!open_.empty()) {
    const auto [key, notice] = *open_.begin();
    resolve(key,
            fmt::format("leakwatch has stopped watching {}. Its last word: {}", notice.host, notice.headline),
            {});
  }
  notifier_->drain(kPatienceForSinks);
}

std::vector<Notice> Alerts::active() const {
  std::vector<Notice> notices;
  notices.reserve(open_.size());
  for (const auto& [key, notice] : open_) notices.push_back(notice);
  return notices;
}

void Alerts::announce(const std::string& key, Notice notice, const std::vector<WatchedRun*>& audience) {
  say(keep(key, std::move(notice)), audience);
}

void Alerts::refresh(const std::string& key, Notice notice) {
  if (open_.contains(key)) notifier_->refresh(keep(key, std::move(notice)));
}

void Alerts::resolve(const std::string& key, const std::string& message,
                     const std::vector<WatchedRun*>& audience) {
  auto open = open_.extract(key);
  if (!open) return;
  Notice& notice = open.mapped();
  notice.resolved = true;
  notice.time = unix_now();
  notice.headline = notice.message = message;
  notice.seconds_left = std::nullopt;
  notice.headroom_bytes = std::nullopt;
  say(notice, audience);
}

const Notice& Alerts::keep(const std::string& key, Notice notice) {
  const auto [entry, is_new] = open_.try_emplace(key);
  Notice& kept = entry->second;
  notice.time = unix_now();
  notice.host = is_new ? host_name() : kept.host;
  notice.id = is_new ? random_id(kAlertIdDigits) : kept.id;
  notice.started_at = is_new ? notice.time : kept.started_at;
  if (!notice.incident) notice.incident = kept.incident;
  return kept = std::move(notice);
}

void Alerts::say(const Notice& notice, const std::vector<WatchedRun*>& audience) {
  notifier_->post(notice);
  for (const WatchedRun* run : audience) {
    agent_.runs.tell(*run,
                     alert_line(notice.resolved ? notice : as_seen_by(notice, run->state.description().uid)));
  }
  if (notice.resolved) return spdlog::info("{}", printable(alert_line(notice)));
  spdlog::log(notice.level == AlertLevel::critical ? spdlog::level::critical : spdlog::level::warn, "{}",
              printable(notice.message));
}

}  // namespace leakwatch
