#pragma once

#include <optional>
#include <string>

#include "model/fd.h"
#include "store/store.h"

namespace leakwatch {

// Who is at the other end of a connection, on the kernel's word.
struct Peer {
  int pid = 0;  // 0 where it is outside the agent's pid namespace
  Viewer viewer;

  bool may_control(unsigned owner_uid) const { return viewer.uid == 0 || viewer.uid == owner_uid; }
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
  std::optional<std::pair<Fd, Peer>> accept() const;

 private:
  ListeningSocket(Fd socket, std::string path);

  Fd socket_;
  std::string path_;
  std::optional<unsigned> readers_gid_;  // of the group whose members see every run
};

}  // namespace leakwatch
