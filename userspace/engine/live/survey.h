#pragma once

#include "correlate/run_state.h"
#include "engine/live/meters.h"

namespace leakwatch {

// One round of readings.
struct Survey {
  Nanos now{};
  RowTrends& trends;
  const ProcessMeters& meters;
};

// A run with its workers and the tests in them, each fastest first.
RunNow survey_run(RunKey key, const RunState& state, const Survey& survey);

// A test's name, age and what it has added. Its rates are left absent.
TestNow describe_test(const RunState& state, TestId id, Nanos now);

ProcessNow describe_process(const LiveProcess& process, const ProcessMeters& meters);

}  // namespace leakwatch
