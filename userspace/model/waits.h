#pragma once

#include <cstdint>
#include <map>
#include <set>

#include "model/units.h"

// What a process is waiting for, as /proc shows it without disturbing the process.
namespace leakwatch {

enum class Wait { none, disk, sleep, lock, child, event_loop, other };

struct ThreadWait {
  Wait wait = Wait::other;
  Nanos runnable{};  // its total time on a CPU, or in the queue for one
};

// A pipe is known by its inode. A socket pair is known by the inode of the end that is read.
using PipeId = std::uint64_t;

struct ProcessWaits {
  std::map<int, ThreadWait> threads;  // by tid
  std::set<PipeId> reads;
  std::set<PipeId> writes;
  std::set<PipeId> output;  // the pipes that are its stdout and stderr
};

using WaitsByPid = std::map<int, ProcessWaits>;

}  // namespace leakwatch
