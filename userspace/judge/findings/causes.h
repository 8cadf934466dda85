#pragma once

#include <string_view>
#include <vector>

#include "model/finding.h"

namespace leakwatch {

// The part of a finding that this stack made.
Cause cause_at(Cause cause, const Stack& stack, std::string_view directory);

// Adds up the causes that have one pattern and the same frames. The heaviest come first.
std::vector<Cause> merge_causes(std::vector<Cause> causes);

// A finding's causes. One that lists none, as those of version 0.1, has them from its stacks.
std::vector<Cause> causes_of(const Finding& finding, std::string_view directory);

}  // namespace leakwatch
