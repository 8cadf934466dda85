#pragma once

#include <string>
#include <string_view>

#include "model/fd.h"

namespace leakwatch {

// Sends markers to a watcher in basic mode. Where none listens, or once it is silent, this does nothing.
class MarkerClient {
 public:
  explicit MarkerClient(const std::string& socket_path);

  // Returns when the watcher has looked.
  void send(std::string_view marker_path);

 private:
  Fd socket_;
};

}  // namespace leakwatch
