#pragma once

#include "correlate/run_state.h"
#include "engine/live/meters.h"

namespace leakwatch {

// Those with most handles first. The run must have the test.
std::vector<const LiveProcess*> processes_in_focus(const RunState& state, const LiveFocus& focus);

// All but its handles, which take blocking reads. Absent if the run has no such test.
std::optional<FocusDetail> take_detail(const RunState& state, const LiveFocus& focus,
                                       const ProcessMeters& meters, Nanos now);

}  // namespace leakwatch
