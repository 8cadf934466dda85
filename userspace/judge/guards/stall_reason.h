#pragma once

#include <span>

#include "model/stack_dump.h"

namespace leakwatch {

// Why a test that runs on this thread makes no progress: "spinning", or "waiting for a child
// process to end, while node (pid 12) is spinning". Empty if nothing is known.
std::string explain_stall(std::span<const Activity> activities, int pid, int tid);

}  // namespace leakwatch
