#pragma once

#include "agent/executor.h"
#include "engine/observer.h"
#include "engine/ports.h"
#include "kernel/probes.h"
#include "kernel/python_file.h"

namespace leakwatch {

// A uprobe on os.putenv sees pytest announce its tests. This puts one in each Python that some process runs.
// It is not put in the C library, because every fork and exec of a program with a uprobe costs more.
class PythonUprobes : public Observer {
 public:
  PythonUprobes(const Probes& probes, Executor& executor, Clock& clock);

  // Watches the system's Python, and those of the processes that are there already.
  void start(const std::vector<CensusRow>& processes);
  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;

 private:
  // One program file, in one mount namespace.
  using ProgramId = std::tuple<std::uint32_t, std::uint64_t, std::uint32_t>;
  struct Candidate {
    int pid = 0;
    ProgramId program;
  };
  struct Watch {
    Fd file;
    Links links;  // none if the file holds no Python that is known
    std::set<int> users;
  };

  void examine_newcomers();
  void examine_until_settled(const Candidate& candidate, Nanos age);
  bool examine(int pid);
  Watch* watch(PythonFile python);
  bool is_worth_keeping(const FileVersion& version, const Watch& watch) const;
  void release_unused();

  const Probes& probes_;
  Executor& executor_;
  Clock& clock_;
  std::vector<Candidate> newcomers_;
  std::set<ProgramId> not_python_;  // forgotten at each sweep, as inodes are reused
  std::size_t waiting_ = 0;
  Nanos next_sweep_{};

  // These two are used on the executor alone.
  std::uint64_t root_device_ = 0;
  std::map<FileVersion, Watch> watches_;
};

}  // namespace leakwatch
