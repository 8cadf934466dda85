#include "model/text.h"
#include "settings/document.h"
#include "settings/listen_address.h"
#include "settings/settings.h"
#include "settings/store_location.h"

// Every key of the two files. docs/settings.md says what each means.
namespace leakwatch {
namespace {

using Value = const Setting&;

constexpr Bytes kSmallestStore = 4 * kMiB;
constexpr std::array kLogLevels{"debug", "info", "warning", "error"};

void read_thresholds(Value section, Thresholds& thresholds) {
  section.keys({
      {"memory", [&](Value v) { thresholds.memory_bytes = v.memory(kMiB); }},
      {"step", [&](Value v) { thresholds.step_bytes = v.memory(4 * kKiB); }},
      {"tests", [&](Value v) { thresholds.tests = v.count(); }},
      {"count", [&](Value v) { thresholds.count = v.count(); }},
  });
}

Allowance read_allowance(Value entry) {
  Allowance allowance;
  entry.keys({
      {"kind", [&](Value v) { allowance.kind = from_name<FindingKind>(v.one_of(names(FindingKind{}))); }},
      {"test", [&](Value v) { allowance.test = v.text(); }},
      {"what", [&](Value v) { allowance.what = v.text(); }},
      {"reason", [&](Value v) { allowance.reason = v.text(); }},
  });
  if (allowance.reason.empty()) entry.reject("an allowance needs a reason", "add 'reason: why this is fine'");
  if (!allowance.kind && allowance.test.empty() && allowance.what.empty()) {
    entry.reject("this would allow everything", "add kind, test or what");
  }
  return allowance;
}

Budget read_budget(Value entry) {
  Budget budget;
  entry.keys({
      {"test", [&](Value v) { budget.test = v.text(); }},
      {"peak", [&](Value v) { budget.peak_bytes = v.memory(0); }},
      {"kept", [&](Value v) { budget.kept_bytes = v.memory(0); }},
      {"handles_left", [&](Value v) { budget.handles_left = v.count(0); }},
  });
  if (!budget.peak_bytes && !budget.kept_bytes && !budget.handles_left) {
    entry.reject("this budget limits nothing", "add peak, kept or handles_left");
  }
  return budget;
}

void read_guards(Value section, Guards& guards) {
  section.keys({
      {"max_memory", [&](Value v) { guards.max_memory_bytes = v.memory(kMiB); }},
      {"max_handles", [&](Value v) { guards.max_handles = v.count(); }},
      {"stall", [&](Value v) { guards.stall_seconds = v.seconds(); }},
      {"linger", [&](Value v) { guards.linger_seconds = v.seconds(); }},
      {"dry_run", [&](Value v) { guards.dry_run = v.flag(); }},
      {"count_containers", [&](Value v) { guards.count_containers = v.flag(); }},
  });
}

DiscoveryRule read_rule(Value entry) {
  DiscoveryRule rule;
  const auto read_environment = [&](Value v) {
    rule.environment = v.text();
    if (!contains(rule.environment, "=") || rule.environment.starts_with('=')) {
      v.reject("expected NAME=pattern", "for any value, write NAME=*");
    }
  };
  entry.keys({
      {"name", [&](Value v) { rule.name = v.text(); }},
      {"command", [&](Value v) { rule.command = v.text(); }},
      {"user", [&](Value v) { rule.user = v.text(); }},
      {"cgroup", [&](Value v) { rule.cgroup = v.text(); }},
      {"environment", read_environment},
      {"ignore", [&](Value v) { rule.ignore = v.flag(); }},
  });
  if (rule.command.empty() && rule.user.empty() && rule.cgroup.empty() && rule.environment.empty()) {
    entry.reject("this rule would match every process", "add command, user, cgroup or environment");
  }
  return rule;
}

void read_discovery(Value section, HostSettings& host) {
  section.keys({
      {"enabled", [&](Value v) { host.discover = v.flag(); }},
      {"rules", [&](Value v) { v.each([&](Value entry) { host.rules.push_back(read_rule(entry)); }); }},
  });
}

void read_store(Value section, StoreSettings& store) {
  section.keys({
      {"max_size", [&](Value v) { store.max_bytes = v.size(kSmallestStore); }},
      {"max_age", [&](Value v) { store.max_age_seconds = v.seconds(); }},
  });
}

std::vector<std::string> read_argv(Value value) {
  if (!value.is_list()) {
    value.reject("expected a list of words, as no shell splits it", "write it like [/usr/bin/page, --now]");
  }
  std::vector<std::string> words;
  value.each([&](Value word) { words.push_back(word.text()); });
  return words;
}

void read_alerts(Value section, AlertSettings& alerts) {
  section.keys({
      {"enabled", [&](Value v) { alerts.enabled = v.flag(); }},
      {"stop_culprit", [&](Value v) { alerts.stop_culprit = v.flag(); }},
      {"webhook", [&](Value v) { alerts.webhook = v.url(); }},
      {"slack", [&](Value v) { alerts.slack = v.url(); }},
      {"alertmanager", [&](Value v) { alerts.alertmanager = v.url(); }},
      {"command", [&](Value v) { alerts.command = read_argv(v); }},
  });
}

std::string read_listen(Value value) {
  std::string text = value.text();
  if (const auto address = parse_listen_address(text); !address && !text.empty()) {
    value.reject(address.error().message, address.error().hint);
  }
  return text;
}

void read_metrics(Value section, FleetSettings& fleet) {
  section.keys({{"listen", [&](Value v) { fleet.metrics_listen = read_listen(v); }}});
}

void read_otlp(Value section, FleetSettings& fleet) {
  section.keys({{"endpoint", [&](Value v) { fleet.otlp_endpoint = v.url(); }}});
}

std::string read_shared_store(Value value) {
  const std::string text = value.text();
  const auto location = parse_store_location(text);
  if (!location && !text.empty()) value.reject(location.error().message, location.error().hint);
  return location ? location->spelled() : "";
}

double read_reaper_wait(Value value) {
  const auto wait = parse_duration(value.text());
  if (!wait) value.reject(wait.error().message, wait.error().hint);
  if (wait && *wait > kLongestReaperWait)
    value.reject("must be at most " + format_duration(to_seconds(kLongestReaperWait)),
                 "allow the container instead");
  return to_seconds(wait.value_or(0s));
}

std::string read_mount_folder(Value value) {
  std::string folder = value.text();
  if (!folder.empty() && !folder.starts_with('/'))
    value.reject("expected an absolute path", "write it like /var/lib/leakwatch/mount");
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  return folder;
}

std::vector<SettingKey> run_keys(RunSettings& run) {
  return {
      {"thresholds", [&](Value v) { read_thresholds(v, run.thresholds); }},
      {"allow", [&](Value v) { v.each([&](Value entry) { run.allow.push_back(read_allowance(entry)); }); }},
      {"budgets", [&](Value v) { v.each([&](Value entry) { run.budgets.push_back(read_budget(entry)); }); }},
      {"guards", [&](Value v) { read_guards(v, run.guards); }},
      {"shared_store", [&](Value v) { run.shared_store = read_shared_store(v); }},
      {"reaper_wait", [&](Value v) { run.reaper_seconds = read_reaper_wait(v); }},
  };
}

std::vector<SettingKey> host_keys(HostSettings& host) {
  std::vector<SettingKey> keys = run_keys(host.run);
  keys.insert(keys.end(),
              {
                  {"discovery", [&](Value v) { read_discovery(v, host); }},
                  {"store", [&](Value v) { read_store(v, host.store); }},
                  {"alerts", [&](Value v) { read_alerts(v, host.alerts); }},
                  {"metrics", [&](Value v) { read_metrics(v, host.fleet); }},
                  {"otlp", [&](Value v) { read_otlp(v, host.fleet); }},
                  {"container_mount", [&](Value v) { host.container_mount = read_mount_folder(v); }},
                  {"log_level", [&](Value v) { host.log_level = v.one_of(kLogLevels); }},
              });
  return keys;
}

}  // namespace

Result<HostSettings> parse_host_settings(const SettingsFile& file, Bytes memory) {
  HostSettings host;
  return read_document(file, memory, [&](Value top) { top.keys(host_keys(host)); }).map([&] { return host; });
}

Result<RunSettings> parse_project_settings(const SettingsFile& file, Bytes memory) {
  RunSettings run = no_project_settings();
  return read_document(file, memory, [&](Value top) { top.keys(run_keys(run)); }).map([&] { return run; });
}

}  // namespace leakwatch
