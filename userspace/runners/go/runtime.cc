#include "runners/runtime.h"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "model/text.h"
#include "runners/go/overlay.h"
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

// The toolchains that the command may use: each `go` on PATH, one that it names, and GOROOT.
std::set<std::string> go_roots(const Injection& injection) {
  std::vector<std::string> programs;
  const std::string path = injection.value_of("PATH");
  for (const std::string_view folder : split(path, ':')) programs.push_back(std::string(folder) + "/go");
  for (const std::string& word : injection.request().command) {
    if (word.ends_with("/go")) programs.push_back(word);
  }
  std::set<std::string> roots;
  for (const std::string& program : programs) {
    std::error_code missing;
    const auto real = std::filesystem::canonical(program, missing);
    if (!missing) roots.insert(real.parent_path().parent_path());
  }
  if (const std::string root = injection.value_of("GOROOT"); root.starts_with('/')) roots.insert(root);
  // go refuses to run if an overlay touches a toolchain that it downloaded into the module cache.
  std::erase_if(roots, [](const std::string& root) { return contains(root, "/golang.org/toolchain@"); });
  return roots;
}

void inject_go(Injection& injection) {
  const std::string wrapper = injection.path_of("go/adapter/exec.sh");
  const std::string own = injection.value_of("GOFLAGS");
  const std::string flags = own.empty() ? saved_go_flags(injection) : own;
  const bool has_wrapper = contains(flags, "-exec=" + wrapper);
  if ((contains(flags, "-exec") && !has_wrapper) || !injection.can_be_an_option(wrapper, X_OK)) return;
  std::string& value = injection.append("GOFLAGS", ' ', "-exec=" + wrapper, flags);

  // A host's variables outlive an upgrade of Go, after which a copy of the old sources would not compile.
  if (injection.request().command.empty() || contains(flags, "-overlay")) return;
  if (const auto overlay = write_go_overlay(go_roots(injection), injection.path_of("go/overlays")))
    value += " -overlay=" + *overlay;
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
