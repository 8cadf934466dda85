#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/access.h"
#include "model/fd.h"
#include "model/result.h"

namespace leakwatch {

// Who is at the other end of a connection, on the kernel's word.
struct Peer {
  int pid = 0;  // 0 where it is outside the agent's pid namespace
  Viewer viewer;
};

// The agent's listening socket. Its file tells others that the agent is ready, and goes when it does.
class ListeningSocket {
 public:
  static Result<ListeningSocket> open(const std::string& path);
  ListeningSocket(ListeningSocket&&) = default;
  ~ListeningSocket();

  // Makes the file appear.
  Result<> announce();

  int fd() const { return socket_.get(); }
  // With no descriptor to spare it still takes the connection, so that it does not stay in the queue. That is
  // given to `turn_away`, and closed.
  std::optional<std::pair<Fd, Peer>> accept(const std::function<void(int connection)>& turn_away);

 private:
  ListeningSocket(Fd socket, std::string path);

  Fd socket_;
  Fd spare_;  // its number is what such a connection gets
  std::string path_;
  std::optional<unsigned> readers_gid_;  // of the group whose members see every run
};

}  // namespace leakwatch
