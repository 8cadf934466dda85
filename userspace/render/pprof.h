#pragma once

#include <string>

#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

// What the findings kept, by the stack that took it, as a gzipped pprof profile.
Result<std::string> pprof_profile(const Report& report);

}  // namespace leakwatch
