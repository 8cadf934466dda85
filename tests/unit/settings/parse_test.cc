#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <fstream>

#include "model/text.h"
#include "settings/settings.h"

namespace leakwatch {
namespace {

Result<HostSettings> host_from(const std::string& text) {
  return parse_host_settings({"h.yaml", text}, 10 * kGiB);
}

Error fault_in(const std::string& text) {
  const auto settings = host_from(text);
  REQUIRE_FALSE(settings.has_value());
  return settings.error();
}

std::string repeated(std::string_view piece, int times) {
  std::string text;
  while (times-- > 0) text += piece;
  return text;
}

constexpr const char* kEveryKey = R"(
thresholds: {memory: 200M, step: 2M, tests: 4, count: "1,000"}
allow:
  - {kind: handles, test: "tests/*", what: "*.log", reason: one log}
budgets:
  - {test: "*big*", peak: 10%, kept: 0, handles_left: 0}
guards: {max_memory: 6G, max_handles: 5000, stall: 10m, dry_run: yes}
discovery:
  enabled: off
  rules:
    - {name: nightly, command: "*check*", user: ci, cgroup: "/ci/*", environment: CI=true, ignore: true}
store: {max_size: 2 GiB, max_age: 7d}
alerts:
  enabled: false
  stop_culprit: true
  webhook: http://127.0.0.1/a
  slack: http://127.0.0.1/b
  alertmanager: http://127.0.0.1/c
  command: [/bin/page, --now]
metrics: {listen: 9464}
otlp: {endpoint: "http://127.0.0.1:4318"}
log_level: Debug
)";

}  // namespace

TEST_CASE("every key reaches its field") {
  const HostSettings host = host_from(kEveryKey).value();
  const auto& [thresholds, allow, budgets, guards, confirm, reaper_seconds, shared_store] = host.run;
  CHECK(std::tie(thresholds.memory_bytes, thresholds.step_bytes, thresholds.tests, thresholds.count) ==
        std::tuple(200 * kMiB, 2 * kMiB, 4, 1000));
  CHECK(std::tie(allow.at(0).kind, allow[0].test, allow[0].what, allow[0].reason) ==
        std::tuple(FindingKind::handles, "tests/*", "*.log", "one log"));
  CHECK(std::tie(budgets.at(0).test, budgets[0].peak_bytes, budgets[0].kept_bytes, budgets[0].handles_left) ==
        std::tuple("*big*", kGiB, 0, 0));
  CHECK(std::tie(guards.max_memory_bytes, guards.max_handles, guards.stall_seconds, guards.dry_run) ==
        std::tuple(6 * kGiB, 5000, 600, true));
  const DiscoveryRule& rule = host.rules.at(0);
  CHECK(std::tie(host.discover, rule.name, rule.command, rule.user, rule.cgroup, rule.environment,
                 rule.ignore) == std::tuple(false, "nightly", "*check*", "ci", "/ci/*", "CI=true", true));
  CHECK(std::tie(host.store.max_bytes, host.store.max_age_seconds) == std::tuple(2 * kGiB, 7 * 86400));
  const AlertSettings& alerts = host.alerts;
  CHECK(std::tie(alerts.enabled, alerts.stop_culprit, alerts.webhook, alerts.slack, alerts.alertmanager) ==
        std::tuple(false, true, "http://127.0.0.1/a", "http://127.0.0.1/b", "http://127.0.0.1/c"));
  CHECK(alerts.command == std::vector<std::string>{"/bin/page", "--now"});
  CHECK(std::tie(host.fleet.metrics_listen, host.fleet.otlp_endpoint, host.log_level) ==
        std::tuple("9464", "http://127.0.0.1:4318", "debug"));
}

TEST_CASE("the shipped file is valid with its comments taken off, and states the real defaults") {
  std::ifstream shipped(LEAKWATCH_SOURCE_DIR "/deploy/leakwatch.yaml");
  std::string text;
  for (std::string line; std::getline(shipped, line);) {
    const bool prose = line.starts_with("# ") && !line.starts_with("#  ");
    if (line.starts_with('#') && !prose) text += line.substr(1) + "\n";
  }
  const HostSettings host = host_from(text).value();
  CHECK(host.rules.size() == 2);
  CHECK(host.run.thresholds.memory_bytes == Thresholds{}.memory_bytes);
  CHECK(host.store.max_bytes == StoreSettings{}.max_bytes);
  CHECK(host.store.max_age_seconds == StoreSettings{}.max_age_seconds);
}

TEST_CASE("files work as people type them") {
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string_view("guards:\r\n  max_memory: 8G\r\n")) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "guards:\n  max_memory: 8G", "\ufeffguards:\r\n  max_memory: 8 GiB\r\n",
           "guards:\r  max_memory: 8gb\r", "# ours\n---\nguards:\n  max_memory: 80% # of RAM\n...\n",
           "guards:\n\u00a0\u00a0max_memory:\u00a080\u00a0%\n", "allow:\nguards: {max_memory: '8192M'}",
           utf16}) {
    CAPTURE(text);
    CHECK(host_from(text).value().run.guards.max_memory_bytes == 8 * kGiB);
  }
  CHECK(host_from("").value().discover);
  CHECK(host_from("# nothing yet\n").value().discover);
}

TEST_CASE("an error gives the file, the line and the cause") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\nguards:\n  max_memroy: 1G", "h.yaml:3: guards: unknown key 'max_memroy'"},
           {"guards:\r\n  stall: 30\r\n", "h.yaml:2: guards.stall: '30' is not a duration"},
           {"guards:\n  max_memory: 400", "h.yaml:2: guards.max_memory: '400' is less than 1.0 MiB"},
           {"guards:\n  max_memory: 120%", "h.yaml:2: guards.max_memory: '120%' is not a percentage"},
           {"guards:\n  max_handles: 1,5", "h.yaml:2: guards.max_handles: '1,5' is not a whole number"},
           {"guards:\n  stall: 1s\n  stall: 2s", "h.yaml:3: guards: 'stall' is given twice"},
           {"guards:\n\tstall: 1s", "h.yaml:2: a tab indents this line"},
           {"guards:\n---\nstore:", "h.yaml:3: a second document begins"},
           {"guards:\n  max_memory:\n", "h.yaml:2: guards.max_memory: has no value"},
           {"guards: 6G", "h.yaml:1: guards: expected lines of the form"},
           {"allow:\n  - test: a\n    reason: b\n  - test: c",
            "h.yaml:4: allow: an allowance needs a reason"},
           {"allow:\n  - reason: b", "h.yaml:2: allow: this would allow everything"},
           {"allow:\n  - test: *slow*", "h.yaml:2: not valid YAML"},
           {"budgets:\n  - test: a", "h.yaml:2: budgets: this budget limits nothing"},
           {"discovery:\n  rules:\n    - name: a", "h.yaml:3: discovery.rules: this rule would match every"},
           {"metrics:\n  listen: 99999", "h.yaml:2: metrics.listen: '99999' is not a port"},
           {"alerts:\n  command: page me", "h.yaml:2: alerts.command: expected a list of words"},
       }) {
    CHECK(fault_in(text).message.substr(0, message.size()) == message);
  }
}

TEST_CASE("an error offers the nearest valid word") {
  CHECK(fault_in("guards: {max-memory: 1G}").hint.starts_with("did you mean 'max_memory'?"));
  CHECK(fault_in("allowances: []").hint.starts_with("did you mean 'allow'?"));
  CHECK(fault_in("allow: [{kind: handels}]").hint.starts_with("did you mean 'handles'?"));
  CHECK(fault_in("store: {zzz: 1}").hint == "the choices are max_size, max_age");
}

TEST_CASE("an error does not repeat a URL, which may be a credential") {
  CHECK(fault_in("alerts: {slack: hooks.example/T0/hunter2}").message == "h.yaml:1: alerts.slack: not a URL");
}

TEST_CASE("a project cannot set what is the host's") {
  CHECK(parse_project_settings({"p", "alerts: {command: [id]}"}, kGiB).error().message ==
        "p:1: unknown key 'alerts'");
}

TEST_CASE("what is too large, too deep or too many is refused") {
  CHECK(fault_in(std::string(kMaxSettingsBytes + 1, '#')).message == "h.yaml: larger than 256 KiB");
  CHECK(fault_in("allow: " + repeated("[", 3000)).message == "h.yaml:1: nested too deeply");
  CHECK(contains(fault_in("allow: [&a {test: a, reason: b}" + repeated(", *a", 1000) + "]").message,
                 "1000 entries"));
}

TEST_CASE("a damaged file is read or refused, in printable words") {
  CHECK(rc::check([] {
    std::string text = kEveryKey;
    for (int edits = *rc::gen::inRange(1, 6); edits > 0; --edits) {
      const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
      text[at] =
          *rc::gen::oneOf(rc::gen::arbitrary<char>(), rc::gen::elementOf(std::string("[]{}:,-*&!|>'\"\n ")));
    }
    if (const auto settings = host_from(text); !settings) {
      RC_ASSERT(settings.error().message.starts_with("h.yaml:"));
      RC_ASSERT(settings.error().message.find_first_of("\n\x1b") == std::string::npos);
    }
  }));
}

}  // namespace leakwatch
