#pragma once

#include <span>

#include "model/facts.h"

namespace leakwatch {

// Tests that run side by side on threads share one heap, so only sampled pages say whose memory is whose.
// This holds those pages against `live_growth`, by which the heap grew from before the first test to after
// the last.
void check_pages_against_heap(std::span<KeptMemory> kept, Bytes live_growth);

}  // namespace leakwatch
