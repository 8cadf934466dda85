#pragma once

#include <vector>

#include "model/report.h"

namespace leakwatch {

// The runs of one job as a single report, which one gate and one baseline can judge. There must be
// at least one. Times count from the earliest start, and the timelines add up.
Report merge_reports(std::vector<Report> reports);

}  // namespace leakwatch
