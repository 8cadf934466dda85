#pragma once

#include "engine/guards/exit_wait.h"

namespace leakwatch {

// A finding of kind stall and severity suspect, which names what the run waits for and the tests that left
// it.
Finding linger_finding(const RunState& state, const ExitWait& wait, Nanos waited);

}  // namespace leakwatch
