#include <fmt/core.h>

#include "basic/proc_source.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "codec/json.h"
#include "judge/findings/gate.h"
#include "kernel/files.h"
#include "kernel/probes.h"
#include "kernel/requirements.h"
#include "model/text.h"
#include "settings/settings.h"
#include "store/store.h"
#include "symbolize/symbolizer.h"
#include "wire/address.h"
#include "wire/connection.h"

namespace leakwatch {
namespace {

class Examination {
 public:
  // A failure here means that runs cannot be watched.
  bool need(std::string_view name, const Result<std::string>& outcome) {
    healthy_ = healthy_ && outcome;
    return note("FAIL", name, outcome);
  }

  // A failure here leaves basic mode.
  bool need_for_probes(std::string_view name, const Result<std::string>& outcome) {
    has_probes_ = has_probes_ && outcome;
    return note("FAIL", name, outcome);
  }

  bool has_probes() const { return has_probes_; }

  // A failure here costs one feature.
  bool want(std::string_view name, const Result<std::string>& outcome) { return note("warn", name, outcome); }

  Result<int> conclude() const {
    const char* conclusion = !healthy_ ? "Runs cannot be watched here yet.\n"
                             : has_probes_
                                 ? "Runs can be watched here.\n"
                                 : "Runs can be watched here only in basic mode, which sees less.\n";
    return deliver("", text_ + conclusion).map([&](int) {
      return healthy_ && has_probes_ ? 0 : kStatusCannotWatch;
    });
  }

 private:
  bool note(std::string_view failure, std::string_view name, const Result<std::string>& outcome) {
    text_ += fmt::format("{:<5} {:<10} {}\n", outcome ? "ok" : failure, name,
                         printable(outcome ? *outcome : outcome.error().message));
    if (!outcome && !outcome.error().hint.empty())
      text_ += fmt::format("{:17}fix: {}\n", "", printable(outcome.error().hint));
    return outcome.has_value();
  }

  std::string text_;
  bool healthy_ = true;
  bool has_probes_ = true;
};

auto described_as(const std::string& text) {
  return [text](const auto&...) { return text; };
}

auto with_hint(const std::string& hint) {
  return [hint](Error error) { return Error{std::move(error.message), hint}; };
}

Result<std::string> try_uprobes(const Probes& probes) {
  const auto python = open_system_python();
  const auto calls = python ? inspect_environment_calls(*python, 10s).value_or(std::nullopt) : std::nullopt;
  if (!calls) return "not tried, since /usr/bin/python3 is missing or is no CPython from 3.7 on";
  return probes.watch_python(*python, *calls)
      .map(described_as("pytest's tests are seen with nothing injected"));
}

void examine_probes(Examination& examination) {
  for (const auto& [name, outcome] : check_requirements()) {
    if (!examination.need_for_probes(name, outcome)) return;
  }
  const auto probes = Probes::load();
  const auto attached = probes ? (*probes)->open_run(1) : fail(probes.error());
  if (!examination.need_for_probes("probes", attached.map(described_as("loaded and attached")))) return;
  examination.want(
      "uprobes", try_uprobes(**probes).map_error(
                     with_hint("enable CONFIG_UPROBE_EVENTS; the adapter of `leakwatch run` works without")));
}

// It writes nothing, so it cannot tell whether a write would be let in.
void examine_shared_store(Examination& examination) {
  const auto location = find_shared_store();
  if (location && !*location) return;
  examination.want("shared", read_shared_store([&](SharedStoreReader& reader) {
                     return reader.runs({}, 1).map(described_as((*location)->spelled() + " can be read"));
                   }));
}

}  // namespace

Command doctor_command(CLI::App& app) {
  return {
      app.add_subcommand("doctor", "Say what works on this host, what does not, and the fix"), [] {
        Examination examination;
        const std::string socket = default_socket_path();
        const auto agent = Connection::open(socket).and_then([](Connection connection) {
          return connection.ask("runs", {{"limit", 1}}, 10s);
        });
        const bool served = examination.want(
            "agent", agent.map(described_as("answers on " + socket))
                         .map_error(with_hint(
                             "`systemctl start leakwatch` watches every run; `leakwatch run` needs none")));
        if (!served) {
          examine_probes(examination);
          if (!examination.has_probes())
            examination.need("basic",
                             check_proc().map(described_as("`leakwatch run` can watch through /proc")));
          const std::string directory = default_state_directory();
          examination.need("store", open_store(directory).map(described_as(store_path(directory))));
        }
        examination.need("settings", load_host_settings()
                                         .and_then([](const auto&) { return load_project_settings(); })
                                         .map(described_as("valid")));
        examine_shared_store(examination);
        examination.want("pressure", read_file("/proc/pressure/memory", kKiB)
                                         .map(described_as("stall information is available"))
                                         .map_error(with_hint("boot with psi=1; alerts work without it")));
        return examination.conclude();
      }};
}

}  // namespace leakwatch
