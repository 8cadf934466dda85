#pragma once

#include <string>

#include "model/report.h"

namespace leakwatch {

// What `leakwatch run` prints last: at most 25 lines, and two for a clean run.
std::string run_summary(const Report& report, bool colour);

// Memory over time, as `width` block characters.
std::string sparkline(const std::vector<Point>& timeline, int width);

}  // namespace leakwatch
