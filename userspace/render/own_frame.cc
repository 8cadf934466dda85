#include "render/own_frame.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"

namespace leakwatch {
namespace {

// Where other people's code is kept, even inside a project.
constexpr std::string_view kDependencyFolders[] = {
    "/site-packages/", "/dist-packages/", "/lib/python3", "/node_modules/", "/.cargo/",
    "/.rustup/",       "/pkg/mod/",       "/vendor/",     "/third_party/",  "/_deps/",
    "/include/c++/",   "/libc.so",        "/libpython",   "/bin/python"};
constexpr std::string_view kSystemFolders[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/rustc/", "<", "["};
// A Go or Rust binary holds its standard library, whose sources may have been anywhere. So
// does a static C program.
constexpr std::string_view kRuntimeFunctions[] = {"runtime.", "syscall.", "internal/", "testing.", "os.",
                                                  "net.",     "std::",    "core::",    "alloc::",  "<",
                                                  "??",       "_start",   "__",        "_RN"};

bool is_anyones_own(const Frame& frame) {
  const bool is_runtime =
      !frame.file.ends_with(".py") &&
      std::ranges::any_of(kRuntimeFunctions, [&](auto name) { return frame.function.starts_with(name); });
  return !is_runtime &&
         std::ranges::none_of(kDependencyFolders, [&](auto name) { return contains(frame.file, name); });
}

bool is_outside_system(const Frame& frame) {
  return std::ranges::none_of(kSystemFolders, [&](auto folder) { return frame.file.starts_with(folder); });
}

}  // namespace

std::optional<Frame> own_frame(std::span<const Stack> stacks, std::string_view directory) {
  const std::string project = fmt::format("{}/", directory);
  const auto is_in_project = [&](const Frame& frame) {
    return project.size() > 2 && frame.file.starts_with(project);
  };
  for (const Stack& stack : stacks) {
    auto found = std::ranges::find_if(stack.frames,
                                      [&](const Frame& f) { return is_anyones_own(f) && is_in_project(f); });
    if (found != stack.frames.end())
      return Frame{found->function, found->file.substr(project.size()), found->line};
    // A suite may be run from its build folder.
    found = std::ranges::find_if(stack.frames,
                                 [](const Frame& f) { return is_anyones_own(f) && is_outside_system(f); });
    if (found != stack.frames.end()) return *found;
  }
  return std::nullopt;
}

std::string describe_frame(const Frame& frame) {
  return frame.line ? fmt::format("{} ({}:{})", frame.function, frame.file, *frame.line)
                    : fmt::format("{} ({})", frame.function, frame.file);
}

}  // namespace leakwatch
