#pragma once

#include "correlate/run_state.h"

namespace leakwatch {

// Less than this is not worth a line in a report or an alert.
inline constexpr Bytes kLeastSharedMemoryListed = 256 * kKiB;

// A tmpfs file or a System V segment as it was made, before anyone has measured it.
SharedMemory describe_shared_object(const SharedObject& made, const TestTable& tests);

// `left` are those of the run's objects that were still there at its end, with their sizes.
void add_shared_memory_left(Facts& facts, const RunState& state, std::vector<SharedMemory> left);

}  // namespace leakwatch
