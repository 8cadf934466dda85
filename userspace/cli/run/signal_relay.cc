#include "cli/run/signal_relay.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

namespace leakwatch {
namespace {

constexpr int kPatienceForWitnessMs = 1000;

// All but the signals of faults and of job control, which are this process's own to obey.
sigset_t relayed_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own :
       {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) {
    sigdelset(&signals, own);
  }
  return signals;
}

[[noreturn]] void be_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  dup2(socket, 0);
  close_range(1, ~0U, 0);
  for (char signal = 0; read(0, &signal, 1) == 1;) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, signal);
    const timespec no_wait{};
    const char pending = sigtimedwait(&asked, nullptr, &no_wait) == signal ? 1 : 0;
    send(0, &pending, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalRelay::SignalRelay() {
  const sigset_t signals = relayed_signals();
  sigprocmask(SIG_BLOCK, &signals, &original_mask_);
  signals_.reset(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  witness_socket_.reset(ends[0]);
  const Fd witness_end(ends[1]);
  witness_ = fork();
  if (witness_ == 0) be_witness(witness_end.get());
}

SignalRelay::~SignalRelay() {
  if (witness_ > 0 && kill(witness_, SIGKILL) == 0) waitpid(witness_, nullptr, 0);
}

void SignalRelay::restore_mask() const { sigprocmask(SIG_SETMASK, &original_mask_, nullptr); }

// The kernel signals a group's newest members first, so the witness has its copy before we have ours.
bool SignalRelay::reached_the_group(int signal) const {
  char message = static_cast<char>(signal);
  pollfd answer{witness_socket_.get(), POLLIN};
  return send(answer.fd, &message, 1, MSG_NOSIGNAL) == 1 && poll(&answer, 1, kPatienceForWitnessMs) == 1 &&
         read(answer.fd, &message, 1) == 1 && message == 1;
}

void SignalRelay::relay_to(pid_t command) {
  for (signalfd_siginfo info{}; read(fd(), &info, sizeof info) == sizeof info;) {
    const auto signal = static_cast<int>(info.ssi_signo);
    if (signal == SIGCHLD || static_cast<pid_t>(info.ssi_pid) == getpid()) continue;
    const bool has_it = reached_the_group(signal) && getpgid(command) == getpgrp();
    if (!has_it) kill(command, signal);
  }
}

}  // namespace leakwatch
