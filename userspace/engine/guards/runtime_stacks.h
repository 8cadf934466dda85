#pragma once

#include "correlate/run_state.h"

namespace leakwatch {

// The thread that is of most interest. Its stacks come first.
struct Focus {
  int pid = 0;  // 0 for the largest process
  int tid = 0;
};

// Collects the stacks that a runtime prints when it is sent its signal. Native frames do not show those.
class RuntimeStacks {
 public:
  // The process in focus if it can print them, else the largest with a test that can.
  static const LiveProcess* process_to_ask(const RunState& state, Focus focus);

  explicit RuntimeStacks(const LiveProcess& process)
      : pid_(process.record.pid), runtime_(&runtime_of(process.program)) {}

  int signal() const { return runtime_->stack_signal; }
  // Returns whether the process has printed them all.
  bool take(const Event& event);
  std::vector<Stack> stacks() const;

 private:
  int pid_;
  const Runtime* runtime_;
  std::string printed_;
};

}  // namespace leakwatch
