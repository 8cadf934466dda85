#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/run/adapters.h"
#include "runners/shell.h"

namespace leakwatch {
namespace {

struct EnvOptions {
  std::string folder;
  std::string format = "shell";
};

Result<int> print_variables(const EnvOptions& options) {
  // Cleaners empty the temporary folders, and a host-wide variable must not outlive its files.
  const bool for_host = options.folder.empty() && geteuid() == 0;
  const Result<std::string> base = for_host                 ? "/usr/local/lib/leakwatch"
                                   : options.folder.empty() ? own_adapter_base()
                                                            : options.folder;
  const auto folder = base.and_then(install_adapters);
  if (!folder) return fail(folder.error().message, "give --folder one that you can write");

  std::string text;
  for (const auto& [name, value] : variables_for(*folder, {})) {
    text += options.format == "shell" ? fmt::format("export {}={}\n", name, quoted_for_shell(value))
                                      : fmt::format("{}={}\n", name, value);
  }
  return deliver("", text);
}

}  // namespace

Command env_command(CLI::App& app) {
  auto options = std::make_shared<EnvOptions>();
  CLI::App& command =
      *app.add_subcommand("env", "Install the runners' adapters, and print the variables that load them");
  command.add_option("--folder", options->folder, "Where to keep them; for root, /usr/local/lib/leakwatch");
  command.add_option("--format", options->format, "plain suits a runner's .env file and $GITHUB_ENV")
      ->check(CLI::IsMember({"shell", "plain"}));
  return {&command, [options] { return print_variables(*options); }};
}

}  // namespace leakwatch
