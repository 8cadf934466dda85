#pragma once

#include "engine/live/meters.h"
#include "engine/run/watched_run.h"

namespace leakwatch {

// One round of readings.
struct Survey {
  Nanos now{};
  RowTrends& trends;
  const ProcessMeters& meters;
};

// A run with its containers, its workers and the tests in them, each fastest first.
RunNow survey_run(const WatchedRun& watched, const Survey& survey);

// A test's name, age and what it has added. Its rates are left absent.
TestNow describe_test(const RunState& state, TestId id, Nanos now);

ProcessNow describe_process(const LiveProcess& process, const ProcessMeters& meters);

}  // namespace leakwatch
