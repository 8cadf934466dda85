#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/run/agent_link.h"
#include "cli/run/repeat_shell.h"
#include "cli/run/signal_relay.h"
#include "cli/run/subreaper.h"
#include "runners/injection.h"

namespace leakwatch {

// The watched command's process. It connects to the agent itself, so that the agent knows it by the
// kernel's word and nobody can name a process of another's. It then waits to be released.
class Suite {
 public:
  // SIGCHLD must not be ignored here; `ignore_children` gives that disposition back to the command.
  Suite(std::vector<std::string> command, std::vector<Variable> variables, bool ignore_children);
  ~Suite();

  // Makes repeat() possible. It must come before the fork.
  Result<> prepare_repeats();

  // For basic mode. It too must come before the fork.
  void adopt_orphans(const std::string& marker_socket) { subreaper_.emplace(marker_socket); }

  Result<Connection> fork_and_connect(const std::string& socket_path);

  // Lets it execute the command. The error's code says why it could not.
  Result<> release();

  // Relays signals and attends to the agent until it ends, and returns its status as a shell would.
  int wait(AgentLink& agent);

  // Once the command has ended: runs a shell script inside the run, and waits for it likewise.
  void repeat(std::string_view script, AgentLink& agent);

  // Once it has ended, there is nobody to relay them to.
  void let_signals_through() const { relay_.restore_mask(); }

 private:
  [[noreturn]] void become_command(int agent, const std::string& socket_path, int channel);
  int receive_errno() const;
  std::optional<int> reap();

  std::vector<std::string> command_;
  std::vector<Variable> variables_;
  bool ignore_children_;
  SignalRelay relay_;
  std::optional<RepeatShell> repeat_shell_;
  std::optional<Subreaper> subreaper_;
  Fd channel_;
  pid_t pid_ = -1;
};

}  // namespace leakwatch
