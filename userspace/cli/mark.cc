#include <unistd.h>

#include "basic/marker_client.h"
#include "basic/marker_message.h"
#include "cli/commands.h"
#include "runners/marker.h"

namespace leakwatch {
namespace {

struct MarkOptions {
  std::string verb;
  std::string name;
};

void send_marker(const std::string& path) {
  const char* socket = std::getenv(kMarkerSocketVariable);
  if (socket && *socket) return MarkerClient(socket).send(path);
  // The call fails whether or not anyone is watching, which is the whole of the message.
  (void)!access(path.c_str(), F_OK);
}

// "/dev/null/leakwatch/1/begin/NAME" becomes "/dev/null/leakwatch/1/begin,parent/NAME".
Result<std::string> path_for_parent(std::string path) {
  const auto verb =
      path.starts_with(kMarkerPrefix) ? path.find('/', kMarkerPrefix.size()) : std::string::npos;
  if (verb == std::string::npos)
    return fail("that is not a marker's path", "leakwatch mark path /dev/null/leakwatch/1/VERB/NAME");
  return path.insert(std::min(path.find('/', verb + 1), path.size()), ",parent");
}

Result<int> mark(const MarkOptions& options) {
  if (options.verb == "path") return path_for_parent(options.name).map(send_marker).map([] { return 0; });
  if (options.name.empty() && options.verb != "done") {
    return fail("the test needs a name", "leakwatch mark " + options.verb + " NAME");
  }
  send_marker(marker_path(options.verb + ",parent", options.name));
  return 0;
}

}  // namespace

Command mark_command(CLI::App& app) {
  auto options = std::make_shared<MarkOptions>();
  CLI::App& command = *app.add_subcommand("mark", "Mark a test from a shell, on behalf of that shell");
  command.add_option("verb", options->verb, "done says that all teardown is over; path sends a whole marker")
      ->required()
      ->check(CLI::IsMember({"begin", "end", "done", "path"}));
  command.add_option("name", options->name, "The test's name");
  return {&command, [options] { return mark(*options); }};
}

}  // namespace leakwatch
