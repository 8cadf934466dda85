#pragma once

#include <string>

#include "symbolize/live/descriptors.h"

namespace leakwatch {

// What a thread is doing at this moment: "running", "sleeping", "waiting to read a pipe whose…".
std::string describe_wait(const ProcessDirectory& process, int tid, DescriptorNames& descriptors);

}  // namespace leakwatch
