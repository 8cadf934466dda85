#include "cli/dispatch.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/output.h"
#include "judge/findings/gate.h"
#include "model/version.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {
namespace {

// The words from "--" on are the watched command's. A flag parser would reshape some, such as "[a,b]".
std::vector<std::string> take_watched_command(std::vector<std::string>& words) {
  if (words.empty() || words.front() != "run") return {};
  const auto separator = std::ranges::find(words, "--");
  std::vector<std::string> taken(separator, words.end());
  words.erase(separator, words.end());
  return taken;
}

}  // namespace

int dispatch(std::vector<std::string> words) {
  if (!words.empty() && words.front() == kWorkerCommand) worker_main();

  CLI::App app("Names the test that leaks, and alerts before the host swaps.", "leakwatch");
  app.set_version_flag("--version", fmt::format("leakwatch {}", version()));
  app.require_subcommand(0, 1);
  app.footer(
      "LEAKWATCH_STATE_DIR and LEAKWATCH_SOCKET say where the store and the agent's socket are.\n"
      "LEAKWATCH_SHARED_STORE, a folder or s3://BUCKET/PREFIX, also gets finished runs and incidents.");
  const std::vector<Command> commands{
      run_command(app, take_watched_command(words)),
      top_command(app),
      runs_command(app),
      report_command(app),
      replay_command(app),
      leftovers_command(app),
      stacks_command(app),
      stop_command(app),
      compare_command(app),
      merge_command(app),
      history_command(app),
      job_command(app),
      incidents_command(app),
      export_command(app),
      test_alert_command(app),
      mark_command(app),
      env_command(app),
      agent_command(app),
      doctor_command(app),
  };

  const auto chosen = [&] {
    return std::ranges::find_if(commands, [](const Command& c) { return c.app->parsed(); });
  };
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const std::string name = chosen() == commands.end() ? "" : chosen()->app->get_name() + " ";
    print_error({error.what(), fmt::format("see `leakwatch {}--help`", name)});
    return kStatusCannotWatch;
  }
  if (chosen() == commands.end()) {
    print_to_stderr(app.help());
    return kStatusCannotWatch;
  }
  const Result<int> status = chosen()->action();
  if (!status) print_error(status.error());
  return status.value_or(kStatusCannotWatch);
}

}  // namespace leakwatch
