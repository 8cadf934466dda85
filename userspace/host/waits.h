#pragma once

#include <optional>
#include <string_view>

#include "model/waits.h"

namespace leakwatch {

// Absent if the process has gone. It needs no privilege over one's own processes, and does not pause them.
std::optional<ProcessWaits> read_waits(int pid);

// From a thread's state, and its files "syscall" and "wchan". Yama hides the first file from those who may
// not trace.
Wait parse_wait(char state, std::string_view system_call, std::string_view channel);

}  // namespace leakwatch
