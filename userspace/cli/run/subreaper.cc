#include "cli/run/subreaper.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include "runners/marker.h"

namespace leakwatch {

Subreaper::Subreaper(const std::string& marker_socket) : watcher_(marker_socket) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::optional<int> Subreaper::reap(pid_t command) {
  for (siginfo_t ended{}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;) {
    watcher_.send(kMarkerPrefix);  // it can read the status only from a zombie
    int status = 0;
    if (waitpid(ended.si_pid, &status, 0) == command) return status;
  }
  return std::nullopt;
}

}  // namespace leakwatch
