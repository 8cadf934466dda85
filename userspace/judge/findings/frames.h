#pragma once

#include <optional>
#include <string_view>

#include "model/stack.h"

// Whose code a frame is. `directory` is where the run began.
namespace leakwatch {

enum class FrameRole { project, library, runner, runtime };

FrameRole role_of(const Frame& frame, std::string_view directory);

// The innermost frame of the project's own code. Its file is relative to `directory`, if it lies below that.
std::optional<Frame> project_frame(const Stack& stack, std::string_view directory);

// Likewise, but it may be a library's: the function that asked the runtime for the thing.
std::optional<Frame> origin_frame(const Stack& stack, std::string_view directory);

}  // namespace leakwatch
