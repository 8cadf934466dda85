#pragma once

#include "model/report.h"

namespace leakwatch {

// For a run that was watched in basic mode: takes what it cannot see off the kinds that were checked, and
// says what that is.
void note_limits_of_basic_mode(Report& report);

}  // namespace leakwatch
