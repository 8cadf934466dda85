#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>

#include "model/fd.h"
#include "model/result.h"

namespace leakwatch {

// A shell that waits inside the run, for the repeats of `--confirm` that no adapter can make. A process joins
// a run only by descent, so it has to be started before the command, which may turn out not to need it.
class RepeatShell {
 public:
  static Result<RepeatShell> prepare();

  // Called in the command's process, before that executes. The shell is a child of this one, not the
  // command's.
  void start_beside_command() const;

  // Gives it its script, whose first line is skipped, or else nothing. Returns the process to wait for, if it
  // was started.
  std::optional<pid_t> run(std::string_view script);

 private:
  RepeatShell(Fd own_end, Fd shell_end) : own_end_(std::move(own_end)), shell_end_(std::move(shell_end)) {}

  Fd own_end_;
  Fd shell_end_;
};

}  // namespace leakwatch
