#pragma once

#include <vector>

#include "model/result.h"

namespace leakwatch {

// Closes every descriptor but the standard three and these, which must be sorted.
void close_all_but(const std::vector<int>& kept);

// For good: no privileges, bounded memory, and no system calls but those that use memory and the
// descriptors that are already open.
Result<> confine_self();

}  // namespace leakwatch
