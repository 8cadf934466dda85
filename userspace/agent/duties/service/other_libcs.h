#pragma once

#include <set>

#include "agent/agent.h"
#include "kernel/libc.h"

namespace leakwatch {

// pytest is heard through its C library, and a container brings its own. This watches each one that
// some process uses, and lets go of it afterwards, since a uprobe keeps a file system mounted.
class OtherLibcs : public Duty {
 public:
  explicit OtherLibcs(Agent& agent);

  void on_event(const Event& event, WatchedRun* run) override;
  void on_tick(Nanos now) override;

 private:
  // One program file, in one mount namespace.
  using ProgramId = std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>;

  enum class Sighting { none_yet, own_libc, settled };

  struct Watch {
    Links links;
    std::set<int> users;
  };

  void examine_soon(int pid, std::optional<ProgramId> program, Nanos delay);
  Sighting examine(int pid);
  void release_unused();

  Agent& agent_;
  std::set<ProgramId> on_own_libc_;  // forgotten at each sweep, as an upgrade replaces the library
  std::size_t waiting_ = 0;
  Nanos next_sweep_{};

  // These two belong to the worker.
  FileId own_libc_;
  std::map<FileId, Watch> watches_;
  Worker worker_;
};

}  // namespace leakwatch
