#pragma once

#include "correlate/run_state.h"
#include "judge/pressure/limits.h"

namespace leakwatch {

// How much of something each of a run's tests holds now.

std::map<TestId, std::int64_t> handles_by_test(const RunState& run, const LiveProcess& process);

// Of the things that a limit counts. A descriptor limit is one process's own, and `process` is that one.
std::vector<LimitShare> shares_of_limit(const RunState& run, LimitedResource resource,
                                        const LiveProcess* process);

}  // namespace leakwatch
