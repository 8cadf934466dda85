#pragma once

#include "judge/findings/kept_memory.h"

namespace leakwatch {

// Lowers a finding that rests on the pages of an allocator whose free memory could not be counted.
void allow_for_allocator(Finding& finding, const KeptGroup& group, const Thresholds& thresholds);

}  // namespace leakwatch
