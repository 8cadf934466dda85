#pragma once

#include <span>
#include <vector>

#include "model/report.h"
#include "model/run_settings.h"

namespace leakwatch {

// A `limit` finding for each figure of each budget that the run, or any test that it covers, went
// over. A pattern that covers no test gets a note, as it would otherwise pass having checked nothing.
std::vector<Finding> judge_budgets(const Report& report, std::span<const Budget> budgets);

// Whether it is such a note.
bool is_idle_budget(const Finding& finding);

}  // namespace leakwatch
