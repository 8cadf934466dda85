#pragma once

#include <string_view>
#include <vector>

#include "model/stack.h"

namespace leakwatch {

// The stacks in what a Go, JVM, Node or Ruby process printed when it was asked for them.
std::vector<Stack> parse_printed_stacks(std::string_view text, std::string_view language, int pid);

}  // namespace leakwatch
