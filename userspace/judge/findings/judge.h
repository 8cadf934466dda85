#pragma once

#include <vector>

#include "model/facts.h"
#include "model/run_settings.h"

namespace leakwatch {

inline constexpr std::ptrdiff_t kMaxNotes = 1000;

// The findings and the verdict. `live_findings` are findings that the agent made while the run went
// on. One of kind ceiling or stall and severity fatal means that a guard stopped the run.
Report judge_run(Facts facts, const RunSettings& settings, std::vector<Finding> live_findings = {});

// Joins the findings that have one cause, ranks them, and gives the run its verdict.
void settle_findings(Report& report);

}  // namespace leakwatch
