#include "wire/address.h"

#include <fmt/core.h>

#include <cstddef>
#include <filesystem>

#include "model/fd.h"

namespace leakwatch {

std::string default_socket_path() {
  const char* chosen = std::getenv("LEAKWATCH_SOCKET");
  if (chosen && *chosen) return chosen;
  std::error_code ignored;
  const bool is_mounted =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() == kMountInContainer;
  return fmt::format("{}/agent.sock", is_mounted ? kMountInContainer : "/run/leakwatch");
}

Result<SocketAddress> SocketAddress::of(const std::string& path) {
  SocketAddress socket{{.sun_family = AF_UNIX}};
  if (path.size() >= sizeof socket.address.sun_path) {
    return fail(
        Error{fmt::format("the socket's path is over {} bytes: {}", sizeof socket.address.sun_path - 1, path),
              "set LEAKWATCH_SOCKET to a shorter one", ENAMETOOLONG});
  }
  path.copy(socket.address.sun_path, path.size());
  if (path.starts_with('@')) socket.address.sun_path[0] = '\0';
  socket.bytes = offsetof(sockaddr_un, sun_path) + path.size();
  return socket;
}

Result<> reach_agent(const std::string& path) {
  return SocketAddress::of(path).and_then([&](const SocketAddress& address) -> Result<> {
    const Fd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    // EAGAIN means a listener whose queue is full.
    if (connect(probe.get(), address.get(), address.bytes) == 0 || errno == EAGAIN) return {};
    return fail_errno("no agent listens on " + path);
  });
}

}  // namespace leakwatch
