#include <unistd.h>

#include "cli/commands.h"
#include "runners/marker.h"

namespace leakwatch {
namespace {

struct MarkOptions {
  std::string verb;
  std::string name;
};

Result<int> mark(const MarkOptions& options) {
  if (options.name.empty() && options.verb != "done") {
    return fail("the test needs a name", "leakwatch mark " + options.verb + " NAME");
  }
  // The call fails whether or not anyone is watching, which is the whole of the message.
  (void)!access(marker_path(options.verb + ",parent", options.name).c_str(), F_OK);
  return 0;
}

}  // namespace

Command mark_command(CLI::App& app) {
  auto options = std::make_shared<MarkOptions>();
  CLI::App& command = *app.add_subcommand("mark", "Mark a test from a shell, on behalf of that shell");
  command.add_option("verb", options->verb, "done says that all teardown is over")
      ->required()
      ->check(CLI::IsMember({"begin", "end", "done"}));
  command.add_option("name", options->name, "The test's name");
  return {&command, [options] { return mark(*options); }};
}

}  // namespace leakwatch
