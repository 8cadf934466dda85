#pragma once

#include <sys/types.h>

#include <optional>

#include "basic/marker_client.h"

namespace leakwatch {

// In basic mode, `leakwatch run` becomes the parent of the suite's orphans, so that the watcher can still
// find them. It then has to wait for them, as init would have.
class Subreaper {
 public:
  explicit Subreaper(const std::string& marker_socket);

  // Waits for each child that has ended. Returns the wait status of `command`, if that is among them.
  std::optional<int> reap(pid_t command);

 private:
  MarkerClient watcher_;
};

}  // namespace leakwatch
