#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "model/port_events.h"

// Who has a port, by /proc. It may wait for a stuck process.
namespace leakwatch {

struct PortSocket {
  std::uint64_t inode = 0;  // 0 once it has been closed, as in TIME_WAIT
  unsigned uid = 0;
};

// "127.0.0.1" from "0100007F:1538". The kernel's tables print each 32 bits of an address as a number.
std::string host_in_socket_table(std::string_view endpoint);

// A socket that keeps this address from being bound. `table` is a file such as /proc/net/tcp6. A TCP socket
// that neither listens nor is connected is not in it.
std::optional<PortSocket> find_port_in(std::istream& table, const PortAddress& address);

// The same, as the first of `pids` that is in the address's network sees it.
std::optional<PortSocket> find_port_socket(const PortAddress& address, std::span<const int> pids);

// For each of these sockets, the first process that has it open.
std::map<std::uint64_t, int> find_socket_holders(std::set<std::uint64_t> inodes);

}  // namespace leakwatch
