#include "render/own_frame.h"

#include <fmt/core.h>

#include "judge/findings/causes.h"
#include "judge/findings/frames.h"

namespace leakwatch {

std::optional<Frame> own_frame(std::span<const Stack> stacks, std::string_view directory) {
  for (const Stack& stack : stacks) {
    if (auto frame = project_frame(stack, directory)) return frame;
  }
  return std::nullopt;
}

std::vector<Place> places_of(const Finding& finding, std::string_view directory) {
  // Memory is sampled, so its lesser origins may be chance.
  const std::size_t most = finding.count ? SIZE_MAX : 1;
  std::vector<Cause> causes = causes_of(finding, directory);
  std::erase_if(causes, [](const Cause& cause) { return cause.origin.file.empty(); });
  for (Cause& cause : causes) {
    if (!cause.caller.file.empty()) cause.origin = cause.caller;
    cause.pattern.clear();
  }
  std::vector<Place> places;
  for (Cause& cause : merge_causes(std::move(causes))) {
    if (places.size() < most)
      places.push_back({std::move(cause.origin), cause.count, std::move(cause.tests)});
  }
  const auto frame = places.empty() ? own_frame(finding.stacks, directory) : std::nullopt;
  if (frame) places.push_back({*frame});
  return places;
}

std::string describe_frame(const Frame& frame) {
  if (frame.function.empty()) return frame.line ? fmt::format("{}:{}", frame.file, *frame.line) : frame.file;
  return frame.line ? fmt::format("{} ({}:{})", frame.function, frame.file, *frame.line)
                    : fmt::format("{} ({})", frame.function, frame.file);
}

}  // namespace leakwatch
