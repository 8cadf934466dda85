#pragma once

#include <string>

#include "model/report.h"

namespace leakwatch {

// What `leakwatch run` prints last: two lines for a clean run, and at most 25 with the postscript.
std::string run_summary(const Report& report, bool colour, std::string_view postscript = {});

// Memory over time, as `width` block characters.
std::string sparkline(const std::vector<Point>& timeline, int width);

}  // namespace leakwatch
