#pragma once

#include <span>
#include <string>

#include "judge/compare/comparison.h"
#include "render/describe.h"

namespace leakwatch {

Document describe_comparison(const Comparison& comparison, Medium medium = Medium::paper);
std::string comparison_json(const Comparison& comparison);

// A few lines on how a run stands against its baseline, with what was fixed.
std::vector<Block> describe_standing(std::span<const FindingChange> changes);

}  // namespace leakwatch
