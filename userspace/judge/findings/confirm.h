#pragma once

#include <vector>

#include "model/facts.h"
#include "model/run_settings.h"

namespace leakwatch {

// Applies the repeats of `--confirm`: what grew with each is a leak, and what did not is in doubt no more.
void confirm_findings(std::vector<Finding>& findings, const Facts& facts, const RunSettings& settings);

}  // namespace leakwatch
