#include "notify/notifier.h"

#include "notify/alert_command.h"
#include "notify/http_post.h"
#include "notify/payloads.h"

namespace leakwatch {
namespace {

std::string alertmanager_payload_now(const Notice& notice) {
  return alertmanager_payload(notice, to_seconds(std::chrono::system_clock::now().time_since_epoch()));
}

auto posting_to(std::string url, std::string (*payload)(const Notice&)) {
  return [url = std::move(url), payload](const Notice& notice, const std::stop_token& stop) {
    return post_alert(url, payload(notice), stop);
  };
}

std::vector<AlertSink> sinks_of(const AlertSettings& settings) {
  std::vector<AlertSink> sinks;
  if (!settings.webhook.empty()) sinks.push_back({"webhook", posting_to(settings.webhook, webhook_payload)});
  if (!settings.slack.empty())
    sinks.push_back({.name = "slack", .send = posting_to(settings.slack, slack_payload), .spacing = 1s});
  if (!settings.alertmanager.empty()) {
    const std::string url = alertmanager_endpoint(settings.alertmanager);
    sinks.push_back(
        {.name = "alertmanager", .send = posting_to(url, alertmanager_payload_now), .repeat = 1min});
  }
  if (!settings.command.empty()) {
    sinks.push_back(
        {"command", [command = settings.command](const Notice& notice, const std::stop_token& stop) {
           return run_alert_command(command, notice, stop);
         }});
  }
  return sinks;
}

}  // namespace

Notifier::Notifier(const AlertSettings& settings, const DeliveryReport& report, RetryPolicy policy) {
  for (AlertSink& sink : sinks_of(settings))
    senders_.push_back(std::make_unique<AlertSender>(std::move(sink), policy, report));
}

void Notifier::post(const Notice& notice) {
  for (const auto& sender : senders_) sender->post(notice);
}

void Notifier::refresh(const Notice& notice) {
  for (const auto& sender : senders_) sender->refresh(notice);
}

bool Notifier::drain(Nanos patience) {
  const auto deadline = AlertSender::Clock::now() + patience;
  bool drained = true;
  for (const auto& sender : senders_) drained = sender->drain(deadline) && drained;
  return drained;
}

}  // namespace leakwatch
