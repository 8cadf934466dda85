#pragma once

#include <optional>
#include <span>
#include <string>

#include "model/finding.h"

namespace leakwatch {

// The frame that a person would open first: the innermost of the user's own code, in the first stack
// that has one. Its file is relative to `directory`, where the run began, if it lies below that.
std::optional<Frame> own_frame(std::span<const Stack> stacks, std::string_view directory);

// A line that made some of a finding: the project's own, or else a library's.
struct Place {
  Frame frame;
  std::int64_t count = 0;
  std::vector<std::string> tests;
};

// Heaviest first.
std::vector<Place> places_of(const Finding& finding, std::string_view directory);

// "dial_backend (client.py:7)". Not yet made printable.
std::string describe_frame(const Frame& frame);

}  // namespace leakwatch
