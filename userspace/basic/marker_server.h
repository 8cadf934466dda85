#pragma once

#include <functional>
#include <map>
#include <memory>

#include "basic/marker_message.h"
#include "kernel/readiness.h"
#include "model/result.h"

namespace leakwatch {

// The socket to which a run's processes send their markers. It never waits for one of them.
class MarkerServer {
 public:
  // Who is at the other end of a connection.
  struct Sender {
    int pid = 0;                                // on the kernel's word
    std::optional<std::uint64_t> socket_inode;  // of its end, once that is known
  };

  struct Handlers {
    std::function<bool(Sender&, const MarkerMessage&)> on_marker;  // false hangs up on a stranger
    std::function<void(const Sender&)> on_unanswered;              // it had left before its answer
    std::function<void(const Sender&)> on_hang_up;
  };

  // Its descriptors are added to `readiness`, each with its own number as its key.
  static Result<std::unique_ptr<MarkerServer>> listen(const std::string& path, const Readiness& readiness);
  ~MarkerServer();

  void attend(int ready_fd, const Handlers& handlers);

 private:
  struct Connection {
    Fd socket;
    Sender sender;
    std::string unread;
  };

  MarkerServer(std::string path, Fd socket, const Readiness& readiness)
      : path_(std::move(path)), socket_(std::move(socket)), readiness_(readiness) {}

  void accept_one();
  static bool answer(Connection& connection, const Handlers& handlers);

  std::string path_;
  Fd socket_;
  Fd spare_;  // given up to turn a connection away, when there is no other descriptor
  const Readiness& readiness_;
  std::map<int, Connection> connections_;
};

}  // namespace leakwatch
