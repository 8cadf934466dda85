#include "judge/findings/frames.h"

#include <algorithm>

#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {
namespace {

constexpr std::string_view kSystemFolders[] = {"/usr/", "/lib/", "/lib64/", "/bin/"};

bool any_runtime_lists(std::vector<FramePattern> Conventions::*list, const Frame& frame) {
  const auto matches = [&](const FramePattern& pattern) {
    return glob_match(pattern.function, frame.function) && glob_match(pattern.file, frame.file);
  };
  return std::ranges::any_of(known_runtimes(), [&](const Runtime& runtime) {
    return std::ranges::any_of(runtime.conventions.*list, matches);
  });
}

bool lies_below(std::string_view file, std::string_view directory) {
  return directory.size() > 1 && file.starts_with(directory) &&
         file.substr(directory.size()).starts_with('/');
}

Frame relative_to(Frame frame, std::string_view directory) {
  if (lies_below(frame.file, directory)) frame.file.erase(0, directory.size() + 1);
  return frame;
}

}  // namespace

FrameRole role_of(const Frame& frame, std::string_view directory) {
  if (frame.function == "??") return FrameRole::runtime;
  if (any_runtime_lists(&Conventions::runner_frames, frame)) return FrameRole::runner;
  if (any_runtime_lists(&Conventions::library_frames, frame)) return FrameRole::library;
  if (any_runtime_lists(&Conventions::runtime_frames, frame)) return FrameRole::runtime;
  const bool is_installed =
      std::ranges::any_of(kSystemFolders, [&](auto folder) { return frame.file.starts_with(folder); });
  return is_installed && !lies_below(frame.file, directory) ? FrameRole::library : FrameRole::project;
}

std::optional<Frame> project_frame(const Stack& stack, std::string_view directory) {
  std::optional<Frame> outside;  // a suite may be run from its build folder
  for (const Frame& frame : stack.frames) {
    if (role_of(frame, directory) != FrameRole::project) continue;
    if (lies_below(frame.file, directory)) return relative_to(frame, directory);
    if (!outside) outside = frame;
  }
  return outside;
}

std::optional<Frame> origin_frame(const Stack& stack, std::string_view directory) {
  for (const Frame& frame : stack.frames) {
    if (role_of(frame, directory) <= FrameRole::library) return relative_to(frame, directory);
  }
  return std::nullopt;
}

}  // namespace leakwatch
