#include "agent/listening_socket.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "wire/address.h"

namespace leakwatch {
namespace {

bool is_in_group(int connection, const ucred& credentials, gid_t group) {
  socklen_t bytes = 0;
  getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, nullptr, &bytes);  // fails, and tells the size
  std::vector<gid_t> groups(bytes / sizeof(gid_t));
  if (getsockopt(connection, SOL_SOCKET, SO_PEERGROUPS, groups.data(), &bytes) != 0) groups.clear();
  return credentials.gid == group || std::ranges::find(groups, group) != groups.end();
}

Result<Fd> listen_at(const std::string& path) {
  return SocketAddress::of(path).and_then([&](const SocketAddress& address) -> Result<Fd> {
    Fd endpoint(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (bind(endpoint.get(), address.get(), address.bytes) != 0 || listen(endpoint.get(), SOMAXCONN) != 0) {
      return fail_errno("cannot listen on " + path);
    }
    return endpoint;
  });
}

Fd open_spare() { return Fd(::open("/", O_PATH | O_CLOEXEC)); }

std::string draft_of(const std::string& path) { return path + "~"; }

// Anyone may connect. What each may then do follows from their credentials.
Result<Fd> prepare(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  if (std::filesystem::create_directories(folder, ignored)) chmod(folder.c_str(), 0755);
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_socket(path, ignored)) {
    return fail(path + " is not a socket", "set LEAKWATCH_SOCKET to another path");
  }
  const std::string draft = draft_of(path);
  unlink(draft.c_str());
  return listen_at(draft).and_then([&](Fd endpoint) -> Result<Fd> {
    if (chmod(draft.c_str(), 0666) != 0) return fail_errno("cannot create " + path);
    return endpoint;
  });
}

}  // namespace

Result<ListeningSocket> ListeningSocket::open(const std::string& path) {
  if (reach_agent(path)) return fail("another agent listens on " + path, "stop it, or set LEAKWATCH_SOCKET");
  return (path.starts_with('@') ? listen_at(path) : prepare(path)).map([&](Fd endpoint) {
    return ListeningSocket(std::move(endpoint), path);
  });
}

ListeningSocket::ListeningSocket(Fd socket, std::string path)
    : socket_(std::move(socket)), spare_(open_spare()), path_(std::move(path)) {
  if (const group* readers = getgrnam("leakwatch")) readers_gid_ = readers->gr_gid;
}

Result<> ListeningSocket::announce() {
  if (path_.starts_with('@') || rename(draft_of(path_).c_str(), path_.c_str()) == 0) return {};
  return fail_errno("cannot create " + path_);
}

ListeningSocket::~ListeningSocket() {
  if (socket_ && !path_.starts_with('@')) unlink(path_.c_str());
}

std::optional<std::pair<Fd, Peer>> ListeningSocket::accept(const std::function<void(int)>& turn_away) {
  const auto take = [this] { return Fd(accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)); };
  Fd connection = take();
  if (!connection && (errno == EMFILE || errno == ENFILE)) {
    spare_.reset();
    if (const Fd refused = take()) turn_away(refused.get());
    spare_ = open_spare();
  }
  ucred credentials{};
  socklen_t bytes = sizeof credentials;
  if (!connection || getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &bytes) != 0)
    return std::nullopt;
  const bool is_reader = readers_gid_ && is_in_group(connection.get(), credentials, *readers_gid_);
  return std::pair(std::move(connection),
                   Peer{credentials.pid, viewer_for(credentials.uid, getuid(), is_reader)});
}

}  // namespace leakwatch
