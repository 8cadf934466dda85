#pragma once

#include <map>

#include "correlate/run_state.h"
#include "model/incident.h"
#include "symbolize/live/process_directory.h"

namespace leakwatch {

// What some processes have open now, by pattern. The probes describe a descriptor only at a test's
// boundary, which a runaway test never reaches, so this asks /proc.
class OpenHandleCount {
 public:
  // On the loop.
  OpenHandleCount(const std::vector<const LiveProcess*>& processes, const Viewer& viewer);

  // Off the loop. Most first.
  std::vector<HandleGroup> take() const;

 private:
  Viewer viewer_;
  std::vector<Identity> processes_;
  std::map<std::uint64_t, Handle> known_;  // by inode: /proc does not tell a socket's peer
};

}  // namespace leakwatch
