#pragma once

#include "model/access.h"
#include "model/live.h"

namespace leakwatch {

// What one viewer may see of `whole`: other users' runs become one sum, and their names leave the alerts.
// Past `most_workers`, the least pressing workers are left out, but never a run's first.
LiveSnapshot snapshot_for(const LiveSnapshot& whole, const Viewer& viewer,
                          std::optional<std::size_t> most_workers);

}  // namespace leakwatch
