#pragma once

#include <span>

#include "judge/findings/harm.h"

namespace leakwatch {

// A finding for each port that was in use when a test that then failed wanted it, with whoever had it.
std::vector<Finding> judge_port_conflicts(std::span<const PortConflict> conflicts, const TestOutcomes& tests);

// One finding, if a test failed after the ephemeral ports had run out.
std::optional<Finding> judge_port_shortages(std::span<const PortShortage> shortages,
                                            const TestOutcomes& tests);

}  // namespace leakwatch
