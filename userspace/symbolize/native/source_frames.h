#pragma once

#include <vector>

#include "model/stack.h"
#include "symbolize/image.h"

struct Dwarf;

namespace leakwatch {

// What DWARF says of an address: one frame for each inlined call, innermost first, then one for
// the function that holds them. Empty where it says nothing.
std::vector<Frame> source_frames(Dwarf* dwarf, Address address);

}  // namespace leakwatch
