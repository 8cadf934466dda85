#pragma once

#include <span>
#include <vector>

#include "model/report.h"

namespace leakwatch {

// Returns those that still exist, with their sizes now, in the order given. A file is known by its
// device and inode, so one that was renamed within its folder is found under its new name. Its
// folder is looked for below each of `roots`, which are directories, following no link.
std::vector<SharedMemory> measure_shared_memory(std::vector<SharedMemory> objects,
                                                std::span<const int> roots);

}  // namespace leakwatch
