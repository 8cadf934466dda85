#include <unistd.h>

#include "agent/self_protection.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/private_agent.h"
#include "codec/json.h"
#include "codec/live.h"
#include "judge/findings/gate.h"
#include "kernel/machine.h"
#include "render/json.h"
#include "top/background_tasks.h"
#include "top/feed.h"
#include "top/session.h"
#include "top/terminal.h"
#include "wire/address.h"

namespace leakwatch {
namespace {

struct TopFlags {
  bool once = false;
  bool json = false;
  std::optional<Nanos> ago;
  std::optional<std::string> incident;
};

bool has_a_screen() {
  const char* type = std::getenv("TERM");
  return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && type && std::string_view(type) != "dumb";
}

Result<TopState> state_to_begin_with(const TopFlags& flags) {
  TopState state;
  if (!flags.ago && !flags.incident) return state;
  if (flags.ago) state.past = Past{unix_now() - to_seconds(*flags.ago)};
  const auto change =
      flags.incident
          ? open_incident(*flags.incident)
          : run_background_task({.kind = BackgroundTask::Kind::load_past, .time = state.past->time}, "");
  if (!change) return fail(change.error());
  (*change)(state);
  return state;
}

Result<int> print_state(const TopState& state, bool as_json) {
  if (!state.shown().snapshot)
    return fail("nothing was recorded at that time", "the history is kept while `leakwatch agent` runs");
  if (!as_json) return deliver("", print_once(state, adopt_locale()));
  Json json = *state.shown().snapshot;
  json["schema"] = kSchemaVersion;
  json.erase("detail");
  return deliver("", dump(json, 1) + "\n");
}

Result<int> show_top(const TopFlags& flags) {
  const bool prints = flags.once || flags.json || !has_a_screen();
  auto state = state_to_begin_with(flags);
  if (!state) return fail(state.error());
  if (prints && state->past) return print_state(*state, flags.json);

  std::string socket_path = default_socket_path();
  std::optional<PrivateAgent> embedded;
  if (const auto reached = reach_agent(socket_path); !reached && !state->past) {
    if (geteuid() != 0) {
      return fail(reached.error().message,
                  "start the service with `sudo systemctl start leakwatch`, or use `sudo leakwatch top`");
    }
    auto started = PrivateAgent::start_for_view();
    if (!started) return fail(started.error());
    if (!*started) return kStatusCannotWatch;
    embedded = std::move(*started);
    socket_path = embedded->socket_path();
  }

  if (prints) {
    return fetch_snapshot(socket_path).and_then([&](LiveSnapshot snapshot) {
      take_snapshot(*state, std::move(snapshot));
      return print_state(*state, flags.json);
    });
  }
  protect_from_memory_pressure();  // it is needed most on a host that is swapping
  return run_live_view(std::move(*state), {socket_path, adopt_locale(), wants_colour(STDOUT_FILENO)});
}

}  // namespace

Command top_command(CLI::App& app) {
  auto flags = std::make_shared<TopFlags>();
  CLI::App& command = *app.add_subcommand("top", "Show which test is eating the host, live");
  command.add_flag("--once", flags->once, "Print one plain table, as is done for a pipe");
  command.add_flag("--json", flags->json, "Print the same data once, as JSON");
  auto* ago =
      add_parsed_option(command, "--ago", flags->ago, parse_duration, "Begin this far back in the history");
  ago->type_name("DURATION");
  command.add_option("--incident", flags->incident, "Begin at an incident, the latest by default")
      ->expected(0, 1)
      ->type_name("[ID]")
      ->excludes(ago);
  return {&command, [flags] { return show_top(*flags); }};
}

}  // namespace leakwatch
