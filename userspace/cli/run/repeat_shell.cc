#include "cli/run/repeat_shell.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace leakwatch {

Result<RepeatShell> RepeatShell::prepare() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail_errno("cannot make a socket");
  return RepeatShell(Fd(ends[0]), Fd(ends[1]));
}

void RepeatShell::start_beside_command() const {
  const auto shell = static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
  if (shell > 0) send(shell_end_.get(), &shell, sizeof shell, MSG_NOSIGNAL);
  if (shell != 0) return;
  const int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(shell_end_.get(), STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(null, stream);
  // It reads the whole script first, so that the writer never waits for a repeat.
  execl("/bin/sh", "leakwatch-repeats", "-c", "read -r _ && eval \"$(cat)\"", nullptr);
  _exit(EXIT_FAILURE);
}

std::optional<pid_t> RepeatShell::run(std::string_view script) {
  shell_end_.reset();
  pid_t shell = 0;
  const bool is_started = recv(own_end_.get(), &shell, sizeof shell, MSG_DONTWAIT) == sizeof shell;
  if (is_started && !script.empty()) send(own_end_.get(), script.data(), script.size(), MSG_NOSIGNAL);
  own_end_.reset();
  return is_started ? std::optional(shell) : std::nullopt;
}

}  // namespace leakwatch
