#pragma once

#include <vector>

#include "model/finding.h"

namespace leakwatch {

// For each list of shares, the stacks that weigh most, heaviest first, with those that read the same
// merged. It blocks for up to `limit`; what could not be unwound by then keeps only its Python frames.
std::vector<std::vector<Stack>> name_origins(const std::vector<std::vector<OriginShare>>& lists, Nanos limit);

// Puts them in front of the stacks that each finding has, and lets go of its origins.
void name_origins_of(std::vector<Finding>& findings, Nanos limit);

}  // namespace leakwatch
