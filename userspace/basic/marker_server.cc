#include "basic/marker_server.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>

namespace leakwatch {
namespace {

constexpr std::size_t kLongestMessage = 8 * kKiB;

}  // namespace

Result<std::unique_ptr<MarkerServer>> MarkerServer::listen(const std::string& path,
                                                           const Readiness& readiness) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path)
    return fail("the path of the markers' socket is too long: " + path, "set TMPDIR to a shorter one");
  path.copy(address.sun_path, path.size());
  Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener || bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return fail_errno("cannot listen on " + path);
  std::unique_ptr<MarkerServer> server(new MarkerServer(path, std::move(listener), readiness));
  // Root's suite may go on as another user. Only the run's own processes are listened to.
  if (chmod(path.c_str(), geteuid() == 0 ? 0666 : 0600) != 0 ||
      ::listen(server->socket_.get(), SOMAXCONN) != 0)
    return fail_errno("cannot listen on " + path);
  server->spare_.reset(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  readiness.watch(server->socket_.get(), server->socket_.get());
  return server;
}

MarkerServer::~MarkerServer() { unlink(path_.c_str()); }

void MarkerServer::accept_one() {
  Fd accepted(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  if (!accepted && (errno == EMFILE || errno == ENFILE)) {
    spare_.reset();
    close(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    spare_.reset(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  }
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!accepted || getsockopt(accepted.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;
  const int fd = accepted.get();
  readiness_.watch(fd, fd);
  connections_[fd] = {std::move(accepted), {peer.pid}};
}

void MarkerServer::attend(int ready_fd, const Handlers& handlers) {
  if (ready_fd == socket_.get()) return accept_one();
  const auto found = connections_.find(ready_fd);
  if (found == connections_.end() || answer(found->second, handlers)) return;
  handlers.on_hang_up(found->second.sender);
  connections_.erase(found);
}

// Returns false where the connection is over.
bool MarkerServer::answer(Connection& connection, const Handlers& handlers) {
  std::array<char, kLongestMessage> piece;
  const ssize_t size = read(connection.socket.get(), piece.data(), piece.size());
  if (size <= 0) return size < 0 && errno == EAGAIN;
  std::string& unread = connection.unread;
  unread.append(piece.data(), size);
  for (auto end = unread.find('\0'); end != std::string::npos; end = unread.find('\0')) {
    const auto message = parse_marker_message(std::string_view(unread).substr(0, end));
    unread.erase(0, end + 1);
    if (message && !handlers.on_marker(connection.sender, *message)) return false;
    if (send(connection.socket.get(), "\n", 1, MSG_NOSIGNAL) < 0 && errno != EAGAIN)
      handlers.on_unanswered(connection.sender);
  }
  return unread.size() < kLongestMessage;
}

}  // namespace leakwatch
