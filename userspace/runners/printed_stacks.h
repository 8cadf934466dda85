#pragma once

#include <string_view>
#include <vector>

#include "model/stack.h"
#include "runners/runtime.h"

namespace leakwatch {

// The stacks in what a process printed when it was asked for them.
std::vector<Stack> parse_printed_stacks(std::string_view text, const Runtime& runtime, int pid);

// `place` is FILE, FILE:LINE or FILE:LINE:COLUMN.
Frame printed_frame_at(std::string_view function, std::string_view place);

// The forms that several runtimes share: `"NAME" …` opens a thread, and `at FUNCTION (PLACE)` is a frame.
std::optional<std::string_view> quoted_thread_in(std::string_view line);
std::optional<Frame> at_frame_in(std::string_view line, std::string_view previous);

}  // namespace leakwatch
