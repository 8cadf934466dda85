#pragma once

#include <array>
#include <optional>

#include "symbolize/image.h"
#include "symbolize/live/process_directory.h"

namespace leakwatch {

// Where a thread that is not running entered the kernel.
struct SystemCall {
  long number = -1;  // -1 for a fault or an interrupt
  std::array<std::uint64_t, 6> arguments{};
  Address stack_pointer = 0;
  Address instruction_pointer = 0;
};

// Nothing if the thread is running.
std::optional<SystemCall> current_system_call(const ProcessDirectory& process, int tid);

}  // namespace leakwatch
