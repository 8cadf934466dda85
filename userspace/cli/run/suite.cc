#include "cli/run/suite.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

#include "judge/findings/gate.h"
#include "kernel/spawn.h"
#include "wire/address.h"

namespace leakwatch {
namespace {

// Under Yama, a watcher without privilege could not otherwise take the command's stacks for a guard.
void allow_tracing_by_peer(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) prctl(PR_SET_PTRACER, peer.pid);
}

}  // namespace

Suite::Suite(std::vector<std::string> command, std::vector<Variable> variables, bool ignore_children)
    : command_(std::move(command)), variables_(std::move(variables)), ignore_children_(ignore_children) {}

// One that was never released sees its channel close, and exits.
Suite::~Suite() {
  channel_.reset();
  if (pid_ > 0) waitpid(pid_, nullptr, 0);
}

Result<> Suite::prepare_repeats() {
  return RepeatShell::prepare().map([&](RepeatShell shell) { repeat_shell_ = std::move(shell); });
}

Result<Connection> Suite::fork_and_connect(const std::string& socket_path) {
  Fd agent(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  std::array<int, 2> ends{};
  if (!agent || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail_errno("cannot make a socket");
  channel_.reset(ends[0]);
  {
    const Fd child_end(ends[1]);
    pid_ = fork();
    if (pid_ < 0) return fail_errno("cannot start the command");
    if (pid_ == 0) become_command(agent.get(), socket_path, child_end.get());
  }
  if (const int error = receive_errno())
    return fail_errno("cannot connect to the agent on " + socket_path, error);
  return Connection(std::move(agent));
}

void Suite::become_command(int agent, const std::string& socket_path, int channel) {
  channel_.reset();
  const auto address = SocketAddress::of(socket_path);
  int error = !address                                              ? address.error().code
              : connect(agent, address->get(), address->bytes) == 0 ? 0
                                                                    : errno;
  char released = 0;
  if (send(channel, &error, sizeof error, MSG_NOSIGNAL) < 0 || read(channel, &released, 1) != 1)
    _exit(kStatusCannotWatch);

  if (subreaper_) allow_tracing_by_peer(agent);
  for (const auto& [name, value] : variables_) setenv(name.c_str(), value.c_str(), 1);
  const std::vector<char*> argv = null_ended(command_);
  relay_.restore_mask();
  if (repeat_shell_) repeat_shell_->start_beside_command();
  if (ignore_children_) signal(SIGCHLD, SIG_IGN);
  execvp(argv.front(), argv.data());
  error = errno;
  send(channel, &error, sizeof error, MSG_NOSIGNAL);
  _exit(error == ENOENT ? kStatusNotFound : kStatusCannotExecute);
}

// 0 where the child has executed, which closes its end.
int Suite::receive_errno() const {
  int error = 0;
  return read(channel_.get(), &error, sizeof error) == sizeof error ? error : 0;
}

Result<> Suite::release() {
  send(channel_.get(), "!", 1, MSG_NOSIGNAL);
  if (const int error = receive_errno()) return fail_errno("cannot run " + command_.front(), error);
  return {};
}

// The command's wait status, once it has ended.
std::optional<int> Suite::reap() {
  if (subreaper_) return subreaper_->reap(pid_);
  int status = 0;
  return waitpid(pid_, &status, WNOHANG) == 0 ? std::nullopt : std::optional(status);
}

int Suite::wait(AgentLink& agent) {
  std::optional<int> status;
  while (!(status = reap())) {
    std::array<pollfd, 2> sources{{{relay_.fd(), POLLIN}, {agent.fd(), POLLIN}}};
    const int ready =
        poll(sources.data(), sources.size(), static_cast<int>(agent.patience().value_or(-1ms) / 1ms));
    if (ready == 0 || sources[1].revents) agent.attend();
    relay_.relay_to(pid_);
  }
  pid_ = -1;
  return shell_status(*status);
}

void Suite::repeat(std::string_view script, AgentLink& agent) {
  pid_ = repeat_shell_ ? repeat_shell_->run(script).value_or(-1) : -1;
  if (pid_ > 0) wait(agent);
}

}  // namespace leakwatch
