#pragma once

#include <vector>

#include "model/report.h"

namespace leakwatch {

// The sampled origins that weigh enough to be worth naming, heaviest first.
std::vector<OriginRef> origins_to_name(const std::vector<OriginShare>& shares);
std::vector<OriginRef> origins_to_name(const std::vector<Finding>& findings);

// The stacks that weigh most, heaviest first. Those that read the same are merged.
std::vector<Stack> stacks_of(const std::vector<OriginShare>& shares, const OriginNames& names);

// Turns each finding's origins into stacks, causes and advice. The heaviest stacks go in front of its own.
void attach_stacks(Report& report, const OriginNames& names);

}  // namespace leakwatch
