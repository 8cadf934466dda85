#pragma once

#include <vector>

#include "symbolize/image.h"
#include "symbolize/live/process_directory.h"

namespace leakwatch {

inline constexpr std::size_t kMaxThreadsOfProcess = 512;

struct HeldThread {
  int tid = 0;
  std::string name;
  std::optional<Registers> registers;
  Address thread_pointer = 0;  // 0 if it could not be held; it then has only two of its registers
};

// Pauses a process's threads with ptrace, which its parent does not notice. They stay paused until
// the calling process ends, in whatever way, and then go on as they were.
std::vector<HeldThread> hold_threads(const ProcessDirectory& process);

}  // namespace leakwatch
