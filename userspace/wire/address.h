#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <string>

#include "model/result.h"

namespace leakwatch {

// LEAKWATCH_SOCKET, or /run/leakwatch/agent.sock.
std::string default_socket_path();

// Where a container has the folder of the host's `container_mount` setting.
inline constexpr std::string_view kMountInContainer = "/leakwatch";

struct SocketAddress {
  sockaddr_un address{};
  socklen_t bytes = 0;

  // A leading @ names an abstract socket.
  static Result<SocketAddress> of(const std::string& path);
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

// Whether an agent accepts connections there. The error says why not.
Result<> reach_agent(const std::string& path);

}  // namespace leakwatch
