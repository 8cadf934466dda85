#include "kernel/describe_handle.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/stat.h>

#include <array>
#include <ranges>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::uint32_t kPidfsMagic = 0x50494446;

std::string endpoint(int family, const void* address, int port) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, address, text.data(), text.size());
  return family == AF_INET6 ? fmt::format("[{}]:{}", text.data(), port)
                            : fmt::format("{}:{}", text.data(), port);
}

std::string_view role_of(const lw_socket& socket, bool has_peer) {
  if (socket.listening) return "listener";
  if (!has_peer) return "socket";
  return socket.accepted ? "server connection" : "client";
}

// A connection is named by its server's address, whichever end this is.
Handle describe_internet_socket(const lw_socket& socket) {
  std::string_view protocol = "ip";
  if (socket.protocol == IPPROTO_TCP) protocol = "tcp";
  if (socket.protocol == IPPROTO_UDP) protocol = "udp";
  Handle handle{fmt::format("{} {}", protocol, role_of(socket, socket.peer_port != 0))};
  if (socket.peer_port != 0 && !socket.accepted) {
    handle.target = endpoint(socket.family, socket.peer, socket.peer_port);
  } else if (socket.local_port != 0) {
    handle.target = endpoint(socket.family, socket.local, socket.local_port);
  }
  return handle;
}

Handle describe_socket(const lw_socket& socket, std::string_view address) {
  if (socket.family == AF_INET || socket.family == AF_INET6) return describe_internet_socket(socket);
  if (socket.family == AF_NETLINK) return {"netlink socket"};
  if (socket.family != AF_UNIX) return {"socket", fmt::format("of family {}", socket.family)};

  const bool abstract = address.starts_with('\0');
  if (abstract) address.remove_prefix(1);
  return {fmt::format("unix {}", role_of(socket, !address.empty())),
          (abstract ? "@" : "") + repair_utf8(address.substr(0, address.find('\0')))};
}

Handle describe_file(const lw_handle_seen& record, std::string_view names) {
  if (record.filesystem == PIPEFS_MAGIC) return {"pipe"};
  if (record.filesystem == NSFS_MAGIC) return {"namespace"};
  if (record.filesystem == kPidfsMagic) return {"pidfd"};

  std::string_view leaf = names.substr(0, names.find('\0'));
  if (record.filesystem == ANON_INODE_FS_MAGIC) {
    if (leaf.starts_with('[') && leaf.ends_with(']')) leaf = leaf.substr(1, leaf.size() - 2);
    return {leaf == "eventpoll" ? "epoll" : repair_utf8(leaf)};
  }
  if (leaf.starts_with("memfd:") && record.links == 0) return {"memfd", repair_utf8(leaf.substr(6))};

  std::string kind = record.links == 0 ? "deleted file" : "file";
  if (S_ISDIR(record.mode)) kind = "directory";
  if (S_ISCHR(record.mode) || S_ISBLK(record.mode)) kind = "device";
  if (S_ISFIFO(record.mode)) kind = "fifo";
  return {kind, repair_utf8(join_path(names))};
}

}  // namespace

std::string join_path(std::string_view names) {
  auto parts = split(names, '\0');
  const bool reached_root = !parts.empty() && parts.back() == "/";
  if (reached_root) parts.pop_back();
  if (parts.empty()) return reached_root ? "/" : "";
  std::string path = reached_root ? "" : "…";
  for (const std::string_view part : std::views::reverse(parts)) path.append("/").append(part);
  return path;
}

Handle describe_handle(const lw_handle_seen& record, std::string_view path) {
  Handle handle = S_ISSOCK(record.mode) ? describe_socket(record.socket, path) : describe_file(record, path);
  handle.inode = record.inode;
  return handle;
}

}  // namespace leakwatch
