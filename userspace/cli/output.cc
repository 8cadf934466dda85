#include "cli/output.h"

#include <fmt/core.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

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

Result<> check_output_files(const std::map<std::string, std::string>& paths_by_flag) {
  namespace fs = std::filesystem;
  std::map<fs::path, std::string> flags_by_file;
  for (const auto& [flag, path] : paths_by_flag) {
    if (auto writable = check_writable(path); !writable) return writable;
    std::error_code ignored;
    if (path == "-" || path.starts_with("/dev/std") || fs::is_other(path, ignored))
      continue;  // a stream takes both
    const auto [first, is_new] =
        flags_by_file.emplace(fs::weakly_canonical(fs::absolute(path, ignored), ignored), flag);
    if (!is_new)
      return fail(fmt::format("{} and {} both name {}", first->second, flag, path),
                  "give each a file of its own");
  }
  return {};
}

}  // namespace leakwatch
