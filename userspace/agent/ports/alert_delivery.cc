#include "agent/ports/alert_delivery.h"

#include <spdlog/spdlog.h>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Nanos kPatienceForSinks = 3s;

void log_failed_delivery(const std::string& sink, const Attempt& last) {
  if (last.delivery != Delivery::done)
    spdlog::error("an alert did not reach the {} sink: {}", sink, printable(last.why));
}

auto sinks_in(const AlertSettings& settings) {
  return std::tie(settings.webhook, settings.slack, settings.alertmanager, settings.command);
}

}  // namespace

AlertDelivery::AlertDelivery(Executor& executor, const HostSettings& settings)
    : executor_(executor),
      settings_(settings),
      sinks_(settings.alerts),
      notifier_(std::make_shared<Notifier>(sinks_, log_failed_delivery)) {}

void AlertDelivery::post(const Notice& notice) {
  open_[notice.id] = notice;
  if (notice.resolved) open_.erase(notice.id);
  notifier_->post(notice);
}

void AlertDelivery::refresh(const Notice& notice) { notifier_->refresh(open_[notice.id] = notice); }

void AlertDelivery::on_settings_changed() {
  if (sinks_in(sinks_) == sinks_in(settings_.alerts)) return;
  sinks_ = settings_.alerts;
  auto old = std::exchange(notifier_, std::make_shared<Notifier>(sinks_, log_failed_delivery));
  executor_.submit({JobLane::upkeep}, [old = std::move(old)] { old->drain(kPatienceForSinks); });
  for (const auto& [id, notice] : open_) notifier_->post(notice);
}

void AlertDelivery::on_stop() { notifier_->drain(kPatienceForSinks); }

}  // namespace leakwatch
