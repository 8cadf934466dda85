#include "basic/socket_tables.h"

#include <fmt/core.h>
#include <sys/xattr.h>

#include <array>
#include <set>

#include "host/sockets.h"
#include "kernel/files.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr Bytes kLargestSocketTable = 64 * kMiB;

std::string_view port_in_table(std::string_view endpoint) { return endpoint.substr(endpoint.find(':') + 1); }

std::string endpoint_in_table(std::string_view endpoint) {
  const std::string host = host_in_socket_table(endpoint);
  const int port = parse_integer<int>(port_in_table(endpoint), 16).value_or(0);
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

// "TCP", "UDPv6", "UNIX-STREAM"… in small letters.
std::string protocol_of(int pid, int fd) {
  std::array<char, 64> name{};
  getxattr(fmt::format("/proc/{}/fd/{}", pid, fd).c_str(), "system.sockprotoname", name.data(),
           name.size() - 1);
  return to_lower(name.data());
}

}  // namespace

// A connection is named by its server's address, whichever end this is.
SocketsByInode parse_internet_sockets(std::string_view table, std::string_view protocol) {
  enum Column { local = 1, remote = 2, state = 3, inode = 9 };
  constexpr std::string_view kListening = "0A";
  std::set<std::string_view> listening_ports;  // listeners come first
  SocketsByInode sockets;
  for (const std::string_view line : split(table, '\n')) {
    const auto columns = split(line, ' ');
    const auto number = columns.size() > inode ? parse_integer<std::uint64_t>(columns[inode]) : std::nullopt;
    if (number.value_or(0) == 0) continue;
    std::string_view role = "socket";
    if (columns[state] == kListening) {
      role = "listener";
      listening_ports.insert(port_in_table(columns[local]));
    } else if (port_in_table(columns[remote]) != "0000") {
      role = listening_ports.contains(port_in_table(columns[local])) ? "server connection" : "client";
    }
    sockets[*number] = {fmt::format("{} {}", protocol, role),
                        endpoint_in_table(columns[role == "client" ? remote : local])};
  }
  return sockets;
}

// The table has each socket's own path, and not its peer's, so a client goes unnamed.
SocketsByInode parse_unix_sockets(std::string_view table) {
  enum Column { flags = 3, type = 4, state = 5, inode = 6, path = 7 };
  constexpr std::string_view kListening = "00010000", kDatagram = "0002", kConnected = "03";
  SocketsByInode sockets;
  for (const std::string_view line : split(table, '\n')) {
    const auto columns = split(line, ' ');
    const auto number = columns.size() > path ? parse_integer<std::uint64_t>(columns[inode]) : std::nullopt;
    if (!number) continue;
    const bool was_accepted = columns[state] == kConnected && columns[type] != kDatagram;
    sockets[*number] = {columns[flags] == kListening ? "unix listener"
                        : was_accepted               ? "unix server connection"
                                                     : "unix socket",
                        repair_utf8(line.substr(columns[path].data() - line.data()))};
  }
  return sockets;
}

Handle SocketTables::describe(int fd, std::uint64_t inode) {
  const std::string protocol = protocol_of(pid_, fd);
  if (protocol == "netlink") return {"netlink socket"};
  const std::string family = protocol.substr(0, protocol.starts_with("unix") ? 4 : 3);
  if (family != "unix" && family != "tcp" && family != "udp") return {"socket"};

  const auto [table, is_unread] = tables_.try_emplace(protocol.ends_with("v6") ? family + "6" : family);
  if (is_unread) {
    const std::string text =
        read_file(fmt::format("/proc/{}/net/{}", pid_, table->first), kLargestSocketTable).value_or("");
    table->second = family == "unix" ? parse_unix_sockets(text) : parse_internet_sockets(text, family);
  }
  const auto found = table->second.find(inode);
  return found == table->second.end() ? Handle{family + " socket"} : found->second;
}

}  // namespace leakwatch
