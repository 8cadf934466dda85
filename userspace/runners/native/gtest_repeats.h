#pragma once

#include <string>
#include <vector>

#include "model/report.h"

namespace leakwatch {

// GoogleTest has no adapter, so `--confirm` runs its programs again once the command has ended. This is the
// shell script that does so for the doubtful tests of `report`, or nothing if there is none.
std::string gtest_repeat_script(const Report& report, int budget_seconds);

}  // namespace leakwatch
