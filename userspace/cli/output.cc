#include "cli/output.h"

#include <fmt/core.h>
#include <unistd.h>

#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {

void print_to_stderr(std::string_view text) { (void)write_all(STDERR_FILENO, text); }

void print_notice(std::string_view line) { print_to_stderr(fmt::format("leakwatch: {}\n", printable(line))); }

void print_error(const Error& error) {
  print_notice(error.message);
  if (!error.hint.empty()) print_to_stderr(fmt::format("  hint: {}\n", printable(error.hint)));
}

bool wants_colour(int fd) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(fd) && !(no_colour && *no_colour) && !(terminal && std::string_view(terminal) == "dumb");
}

Result<int> deliver(const std::string& path, std::string_view content) {
  return (path.empty() || path == "-" ? write_all(STDOUT_FILENO, content) : write_file(path, content))
      .map([] { return 0; });
}

}  // namespace leakwatch
