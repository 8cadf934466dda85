#pragma once

#include <string>

#include "render/timeline.h"

namespace leakwatch {

// Trace-event JSON: a process for the counters and marks, then one for each run with a thread per lane.
std::string perfetto_trace(const Timeline& timeline, std::string_view title);

}  // namespace leakwatch
