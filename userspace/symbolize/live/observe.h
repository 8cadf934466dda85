#pragma once

#include <span>
#include <vector>

#include "model/stack_dump.h"
#include "model/units.h"
#include "symbolize/live/process_directory.h"

namespace leakwatch {

// Watches every thread for `period`, without disturbing it. With no period, none counts as spinning.
std::vector<Activity> observe(std::span<const ProcessDirectory> processes, Nanos period);

}  // namespace leakwatch
