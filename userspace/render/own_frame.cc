#include "render/own_frame.h"

#include <fmt/core.h>

#include <cctype>

#include "judge/findings/causes.h"
#include "judge/findings/frames.h"

namespace leakwatch {
namespace {

// Without a Go package's import path, or a C++ function's parameters. The file and line say which it is.
std::string_view short_function(const Frame& frame) {
  const std::string_view name = frame.function;
  if (frame.file.ends_with(".go")) return name.substr(name.substr(0, name.find('[')).rfind('/') + 1);
  int depth = 0;
  for (std::size_t at = 1; at < name.size(); ++at) {
    depth += name[at] == '<' ? 1 : name[at] == '>' ? -1 : 0;
    const bool follows_a_name = std::isalnum(static_cast<unsigned char>(name[at - 1])) || name[at - 1] == '>';
    if (name[at] == '(' && depth == 0 && follows_a_name) return name.substr(0, at);
  }
  return name;
}

}  // namespace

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
  const std::string place = frame.line ? fmt::format("{}:{}", frame.file, *frame.line) : frame.file;
  return frame.function.empty() ? place : fmt::format("{} ({})", short_function(frame), place);
}

}  // namespace leakwatch
