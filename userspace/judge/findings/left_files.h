#pragma once

#include <span>

#include "judge/findings/harm.h"
#include "model/disk_events.h"
#include "model/run_settings.h"

namespace leakwatch {

// A finding for each pattern of what finished tests left in temporary places. None is more than suspect.
std::vector<Finding> judge_left_files(std::span<const MeasuredFile> left, const TestOutcomes& tests,
                                      const Thresholds& thresholds);

// For the report: the largest of those that tests made.
std::vector<LeftFile> list_left_files(std::span<const MeasuredFile> left, const TestOutcomes& tests);

}  // namespace leakwatch
