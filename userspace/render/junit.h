#pragma once

#include <string>

#include "model/report.h"

namespace leakwatch {

// A case for each test, which fails if a leak or a fatal finding blames it, and one for the run.
std::string junit_report(const Report& report);

}  // namespace leakwatch
