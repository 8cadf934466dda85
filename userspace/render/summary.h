#pragma once

#include <string>

#include "model/report.h"
#include "render/document/document.h"

namespace leakwatch {

// What `leakwatch run` prints last: two lines for a run without findings, and at most 25 with the postscript.
// It opens with `outcome`, or else with the verdict.
std::string run_summary(const Report& report, bool colour, std::string_view postscript = {},
                        const std::optional<Badge>& outcome = {});

// Memory over time, as `width` block characters.
std::string sparkline(const std::vector<Point>& timeline, int width);

}  // namespace leakwatch
