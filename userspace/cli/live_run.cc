// Commands that act on a run while the service watches it.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "render/stack_text.h"
#include "wire/address.h"
#include "wire/connection.h"

namespace leakwatch {
namespace {

struct LiveRunOptions {
  std::string run;
  bool json = false;
};

Result<std::string> ask_about_run(std::string_view op, const std::string& run) {
  auto agent = Connection::open(default_socket_path());
  if (!agent)
    return fail(agent.error().message, "only the runs that `leakwatch agent` watches can be reached");
  return agent->ask(op, {{"run", run}});
}

}  // namespace

Command stacks_command(CLI::App& app) {
  auto options = std::make_shared<LiveRunOptions>();
  CLI::App& command = *app.add_subcommand("stacks", "Show where every thread of a live run is");
  command.add_option("RUN", options->run, "Its id, or the start of that")->required();
  command.add_flag("--json", options->json, "As an array of stacks");
  return {&command, [options] {
            return ask_about_run("stacks", options->run)
                .and_then(decode_text<std::vector<Stack>>)
                .and_then([&](const auto& stacks) {
                  return deliver("", options->json ? dump(stacks, 1) + "\n" : text_of_stacks(stacks));
                });
          }};
}

Command stop_command(CLI::App& app) {
  auto options = std::make_shared<LiveRunOptions>();
  CLI::App& command = *app.add_subcommand("stop", "Save a live run's stacks, and end all of its processes");
  command.add_option("RUN", options->run, "Its id, or the start of that")->required();
  return {&command, [options] {
            return ask_about_run("stop", options->run).and_then([](const std::string& id) {
              return deliver("",
                             fmt::format("Stopping run {0}; see `leakwatch report {0}`.\n", printable(id)));
            });
          }};
}

}  // namespace leakwatch
