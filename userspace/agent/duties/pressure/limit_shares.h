#pragma once

#include "correlate/run_state.h"
#include "judge/pressure/limits.h"

namespace leakwatch {

// What each of a run's tests holds of the things that a limit counts. A descriptor limit is one
// process's own, and `process` is that one.
std::vector<LimitShare> shares_of_limit(const RunState& run, LimitKind kind, const LiveProcess* process);

}  // namespace leakwatch
