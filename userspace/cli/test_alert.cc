#include <fmt/core.h>

#include <atomic>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "kernel/machine.h"
#include "model/text.h"
#include "notify/notifier.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

// Someone is waiting for the answer.
constexpr RetryPolicy kTestAlertRetries{.attempts = 3, .first_wait = 500ms, .longest_wait = 10s};

struct TestAlertOptions {
  std::string config;
  AlertLevel level = AlertLevel::warning;
  bool resolved = false;
};

Result<int> send_test_alert(const TestAlertOptions& options) {
  const auto settings = load_host_settings(options.config);
  if (!settings) return fail(settings.error());
  std::atomic<bool> all_delivered = true;
  const auto report = [&](const std::string& sink, const Attempt& last) {
    const bool delivered = last.delivery == Delivery::done;
    if (!delivered) all_delivered = false;
    (void)deliver("",
                  fmt::format("{}: {}\n", sink, delivered ? "delivered" : "failed: " + printable(last.why)));
  };
  Notifier notifier(settings->alerts, report, kTestAlertRetries);
  if (!notifier.has_sinks()) {
    return fail("the settings name no destination for alerts",
                "set alerts.webhook, alerts.slack, alerts.alertmanager or alerts.command");
  }
  const std::string message = fmt::format("this is a test of leakwatch's alerts from {}", host_name());
  notifier.post({.id = "test",
                 .resolved = options.resolved,
                 .level = options.level,
                 .trouble = Trouble::test,
                 .host = host_name(),
                 .scope = kHostScope,
                 .headline = message,
                 .message = message,
                 .started_at = unix_now(),
                 .time = unix_now()});
  return notifier.drain(3min) && all_delivered ? 0 : 1;
}

}  // namespace

Command test_alert_command(CLI::App& app) {
  auto options = std::make_shared<TestAlertOptions>();
  CLI::App& command =
      *app.add_subcommand("test-alert", "Send an alert to each destination, and say how it went");
  command.add_option("--config", options->config, fmt::format("Settings; {} by default", kHostSettingsPath))
      ->type_name("FILE");
  add_choice<AlertLevel>(command, "--level", options->level, {AlertLevel::warning, AlertLevel::critical},
                         "warning by default");
  command.add_flag("--resolved", options->resolved, "Send its resolution instead");
  return {&command, [options] { return send_test_alert(*options); }};
}

}  // namespace leakwatch
