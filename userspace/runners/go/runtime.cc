#include "runners/runtime.h"

#include <unistd.h>

#include <csignal>
#include <fstream>

#include "model/text.h"
#include "runners/go/runners.h"
#include "runners/injection.h"
#include "runners/printed_stacks.h"

namespace leakwatch {
namespace {

// `go env -w` keeps flags in a file, which the variable would override.
std::string saved_go_flags(const Injection& injection) {
  std::string path = injection.value_of("GOENV");
  const std::string settings = injection.value_of("XDG_CONFIG_HOME");
  if (path.empty())
    path = (settings.empty() ? injection.value_of("HOME") + "/.config" : settings) + "/go/env";
  std::ifstream file(path);
  constexpr std::string_view kKey = "GOFLAGS=";
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kKey)) return line.substr(kKey.size());
  }
  return {};
}

void inject_go(Injection& injection) {
  const std::string wrapper = injection.path_of("go/adapter/exec.sh");
  const std::string own = injection.value_of("GOFLAGS");
  const std::string flags = own.empty() ? saved_go_flags(injection) : own;
  if (!contains(flags, "-exec") && injection.can_be_an_option(wrapper, X_OK))
    injection.append("GOFLAGS", ' ', "-exec=" + wrapper, flags);
}

std::optional<std::string_view> goroutine_in(std::string_view line) {
  if (line.starts_with("goroutine ") && line.ends_with(':')) return line.substr(0, line.size() - 1);
  return std::nullopt;
}

// A frame has two lines, "main.f(0x1)" and "\t/src/f.go:12 +0x1d".
std::optional<Frame> go_frame_in(std::string_view line, std::string_view previous) {
  if (!line.starts_with('\t') || !(contains(line, ".go:") || contains(line, ".s:"))) return std::nullopt;
  return printed_frame_at(previous.substr(0, previous.rfind('(')), line.substr(0, line.rfind(" +0x")));
}

}  // namespace

Runtime go_runtime() {
  return {.name = "Go",
          .programs = {"*.test", "go test"},
          .has_collector = true,
          .own_threads = {"*"},
          .stack_signal = SIGQUIT,
          .printed_thread = goroutine_in,
          .printed_frame = go_frame_in,
          .runners = {go_test_runner()},
          .rules = {{"go test", "go test *"}, {"go test", "*.test *-test.*"}},
          .inject = inject_go};
}

}  // namespace leakwatch
