#pragma once

#include "correlate/run_state.h"

namespace leakwatch {

// The tests whose doing it is when this thread acquires something now. None outside the tests.
inline std::vector<TestId> tests_of_thread(const RunState& run, const LiveProcess& process, int tid) {
  const Owner in_process = process.host ? process.host->owner_for(tid) : Owner{};
  return run.tests().tests_of(in_process.is_phase() ? process.owner : in_process);
}

}  // namespace leakwatch
