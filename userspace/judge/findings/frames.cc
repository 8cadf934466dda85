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
  // A suite may be run from its build folder, so its sources need not lie below that.
  const auto merit = [&](const Frame& frame) {
    return std::pair(frame.line.has_value(), lies_below(frame.file, directory));
  };
  const Frame* best = nullptr;
  for (const Frame& frame : stack.frames) {
    if ((!best || merit(frame) > merit(*best)) && role_of(frame, directory) == FrameRole::project)
      best = &frame;
  }
  return best ? std::optional(relative_to(*best, directory)) : std::nullopt;
}

std::optional<Frame> origin_frame(const Stack& stack, std::string_view directory) {
  // A library without line numbers is no better than the runtime: SQLite opens every database in one
  // function.
  const Frame* lineless = nullptr;
  for (const Frame& frame : stack.frames) {
    const FrameRole role = role_of(frame, directory);
    if (role <= FrameRole::library && frame.line) return relative_to(frame, directory);
    if (role == FrameRole::project && !lineless) lineless = &frame;
  }
  return lineless ? std::optional(relative_to(*lineless, directory)) : std::nullopt;
}

}  // namespace leakwatch
