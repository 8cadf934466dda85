#pragma once

#include <sys/types.h>

#include <csignal>

#include "model/fd.h"

namespace leakwatch {

// Passes on to the command the signals that were meant for it. One sent to the whole process group,
// as Ctrl-C is, has reached the command already, and a second would cut its clean-up short. Nothing
// in a signal says which kind it is, so a witness sits in the group and tells whether it got one too.
class SignalRelay {
 public:
  SignalRelay();
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay();

  // Readable when a signal waits, SIGCHLD included.
  int fd() const { return signals_.get(); }
  void relay_to(pid_t command);

  // Lets signals end this process again. The command's process calls it too, before it executes.
  void restore_mask() const;

 private:
  bool reached_the_group(int signal) const;

  sigset_t original_mask_{};
  Fd signals_;
  Fd witness_socket_;
  pid_t witness_ = -1;
};

}  // namespace leakwatch
