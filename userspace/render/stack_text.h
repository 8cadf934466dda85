#pragma once

#include <string>
#include <vector>

#include "model/stack.h"

namespace leakwatch {

// Each stack under its title, safe for a terminal.
std::string text_of_stacks(const std::vector<Stack>& stacks);

}  // namespace leakwatch
