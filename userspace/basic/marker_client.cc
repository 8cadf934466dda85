#include "basic/marker_client.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "basic/marker_message.h"

namespace leakwatch {

MarkerClient::MarkerClient(const std::string& socket_path)
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  socket_path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    socket_.reset();
}

void MarkerClient::send(std::string_view marker_path) {
  const std::string message = fmt::format("0 {} {}", socket_.get(), marker_path);
  pollfd answered{socket_.get(), POLLIN};
  char answer = 0;
  if (::send(socket_.get(), message.c_str(), message.size() + 1, MSG_NOSIGNAL) < 0 ||
      poll(&answered, 1, kPatienceForWatcher / 1ms) != 1 || read(socket_.get(), &answer, 1) != 1) {
    socket_.reset();
  }
}

}  // namespace leakwatch
