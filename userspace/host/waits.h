#pragma once

#include <optional>
#include <string_view>

#include "model/waits.h"

namespace leakwatch {

// Absent if the process has gone. It needs no privilege over one's own processes, and does not pause them.
std::optional<ProcessWaits> read_waits(int pid);

// From a thread's files "stat", "syscall" and "wchan". Yama hides the second from those who may not trace.
Wait parse_wait(std::string_view stat, std::string_view system_call, std::string_view channel);

}  // namespace leakwatch
