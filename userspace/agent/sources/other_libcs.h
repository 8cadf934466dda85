#pragma once

#include "agent/executor.h"
#include "engine/observer.h"
#include "engine/ports.h"
#include "kernel/libc.h"
#include "kernel/probes.h"

namespace leakwatch {

// A uprobe on setenv sees pytest announce its tests, and a container brings its own C library. This watches
// each one that some process uses, and lets go of it afterwards, since a uprobe keeps a file system mounted.
class OtherLibcs : public Observer {
 public:
  OtherLibcs(const Probes& probes, Executor& executor, Clock& clock);

  // Looks at the processes that are there already.
  void start(const std::vector<CensusRow>& processes);
  void on_event(const Event& event, const WatchedRun* run) override;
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

  const Probes& probes_;
  Executor& executor_;
  Clock& clock_;
  std::set<ProgramId> on_own_libc_;  // forgotten at each sweep, as an upgrade replaces the library
  std::size_t waiting_ = 0;
  Nanos next_sweep_{};

  // These two are used on the executor alone.
  FileId own_libc_;
  std::map<FileId, Watch> watches_;
};

}  // namespace leakwatch
