#pragma once

#include <optional>
#include <string_view>

#include "model/event.h"

namespace leakwatch {

// How much of a process's memory others hold too. Its counters cannot tell: copy-on-write moves
// none of them. This waits for the process's memory lock, and takes about 11 ms for each GiB.
std::optional<SharingMeasured> measure_sharing(int pid);

std::optional<SharingMeasured> parse_smaps_rollup(std::string_view text);

}  // namespace leakwatch
