#pragma once

#include <map>
#include <string>
#include <string_view>

#include "model/event.h"

namespace leakwatch {

using SocketsByInode = std::map<std::uint64_t, Handle>;

// A table such as /proc/net/tcp6, in the words that the probes use. `protocol` is "tcp" or "udp".
SocketsByInode parse_internet_sockets(std::string_view table, std::string_view protocol);
SocketsByInode parse_unix_sockets(std::string_view table);

// Names the sockets of one process at one moment. A table takes milliseconds to read, so each is read only
// if it is needed, and once.
class SocketTables {
 public:
  explicit SocketTables(int pid) : pid_(pid) {}

  Handle describe(int fd, std::uint64_t inode);

 private:
  int pid_;
  std::map<std::string, SocketsByInode> tables_;
};

}  // namespace leakwatch
