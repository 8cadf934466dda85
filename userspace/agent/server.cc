#include "agent/server.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "codec/json.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxClients = 768;  // root may exceed it
constexpr std::ptrdiff_t kMaxClientsPerUser = 128;
constexpr std::size_t kMaxUnsentNoticeBytes = 64 * kKiB;
constexpr std::size_t kMaxUnsentRecordingBytes = 4 * kMiB;
constexpr Nanos kPauseAfterFailedAccept = 100ms;
constexpr Nanos kStallLimit = 30s;

std::string error_body(const Error& error) {
  return dump({{"message", error.message}, {"hint", error.hint}});
}

// A last word to a client that is being turned away. It is not worth waiting for.
void say_once(int socket, const Error& error) {
  const std::string body = error_body(error);
  const std::string message = message_header(MessageKind::error, body.size()) + body;
  ::send(socket, message.data(), message.size(), MSG_NOSIGNAL);
}

}  // namespace

Server::Server(Loop& loop, ListeningSocket socket, std::optional<unsigned> only_uid)
    : loop_(loop), only_uid_(only_uid) {
  listen(std::move(socket));
}

void Server::listen(ListeningSocket socket) {
  ListeningSocket& listener = listeners_.emplace_front(std::move(socket));
  loop_.watch(listener.fd(), EPOLLIN, [this, &listener](std::uint32_t) { accept_client(listener); });
}

// The first socket appears last, since that is the sign that the agent is ready.
Result<> Server::announce() {
  for (ListeningSocket& listener : listeners_) {
    if (auto announced = listener.announce(); !announced) return announced;
  }
  return {};
}

Result<> Server::admit(const Peer& peer) const {
  const unsigned uid = peer.viewer.uid;
  if (only_uid_ && uid != *only_uid_) return fail("this agent serves another user");
  const auto own =
      std::ranges::count(clients_, uid, [](const auto& entry) { return entry.second.peer.viewer.uid; });
  if (own >= kMaxClientsPerUser || (uid != 0 && clients_.size() >= kMaxClients)) {
    return fail("the agent has too many connections", "try again when some have ended");
  }
  return {};
}

void Server::accept_client(ListeningSocket& listener) {
  bool was_turned_away = false;
  auto accepted = listener.accept([&](int connection) {
    was_turned_away = true;
    say_once(connection, {"the agent has run out of descriptors", "raise its hard limit (LimitNOFILE)"});
  });
  if (was_turned_away && !is_out_of_descriptors_)
    spdlog::error("out of descriptors, so clients are turned away");
  is_out_of_descriptors_ = was_turned_away;
  if (was_turned_away) return;
  if (!accepted) {
    // The connection may still be in the queue, and would wake the loop again at once.
    loop_.change(listener.fd(), 0);
    return loop_.after(kPauseAfterFailedAccept, [this, &listener] { loop_.change(listener.fd(), EPOLLIN); });
  }
  auto& [socket, peer] = *accepted;
  if (const auto admitted = admit(peer); !admitted) return say_once(socket.get(), admitted.error());

  const ClientId id = next_id_++;
  loop_.watch(socket.get(), EPOLLIN, [this, id](std::uint32_t events) { on_ready(id, events); });
  clients_.emplace(id, Client{.socket = std::move(socket), .peer = peer, .progressed_at = monotonic_now()});
}

void Server::on_ready(ClientId id, std::uint32_t events) {
  Client& client = clients_.at(id);
  if (events & EPOLLIN) {
    std::array<char, 16 * kKiB> block;
    const ssize_t bytes = recv(client.socket.get(), block.data(), block.size(), 0);
    if (bytes == 0 || (bytes < 0 && errno != EAGAIN)) return drop(id);
    if (bytes > 0) client.received.append(block.data(), bytes);
  } else if (events & (EPOLLHUP | EPOLLERR)) {
    return drop(id);
  }
  if (events & EPOLLOUT) {
    const std::string_view rest = std::string_view(client.unsent).substr(client.sent_bytes);
    const ssize_t bytes = ::send(client.socket.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (bytes < 0 && errno != EAGAIN) return drop(id);
    if (bytes > 0) client.progressed_at = monotonic_now();
    client.sent_bytes += std::max<ssize_t>(bytes, 0);
    if (client.sent_bytes == client.unsent.size()) {
      std::string().swap(client.unsent);
      client.sent_bytes = 0;
    }
  }
  advance(id);
}

// Takes the next request only when the last reply has been sent, and reads only while none waits.
void Server::advance(ClientId id) {
  Client& client = clients_.at(id);
  if (!client.unsent.empty()) return loop_.change(client.socket.get(), EPOLLOUT);
  if (client.awaits_reply) return loop_.change(client.socket.get(), 0);

  const auto message = take_message(client.received, kLargestRequest);
  if (!message) {
    say_once(client.socket.get(), message.error());
    return drop(id);
  }
  client.awaits_reply = message->has_value();
  loop_.change(client.socket.get(), client.awaits_reply ? 0U : EPOLLIN);
  if (*message) dispatch(id, **message);
}

void Server::dispatch(ClientId id, const Message& message) {
  const auto arguments = parse_json(message.body);
  if (!arguments) return reply(id, fail("the request is not JSON: " + arguments.error().message));
  try {
    const std::string op = arguments->value("op", "");
    const auto handler = handlers_.find(op);
    if (handler == handlers_.end()) {
      return reply(id, fail(fmt::format("the agent does not know the request '{}'", shorten(op, 40)),
                            "it may be older than this client; restart it"));
    }
    handler->second({id, clients_.at(id).peer, *arguments});
  } catch (const std::exception& error) {
    reply(id, fail(std::string("the request is malformed: ") + error.what()));
  }
}

void Server::reply(ClientId id, Result<std::string> answer) {
  const auto client = clients_.find(id);
  if (client == clients_.end() || !std::exchange(client->second.awaits_reply, false)) return;
  client->second.progressed_at = monotonic_now();
  if (answer) return send(id, MessageKind::reply, std::move(*answer));
  send(id, MessageKind::error, error_body(answer.error()));
}

void Server::notice(ClientId id, std::string_view line) {
  const auto client = clients_.find(id);
  if (client != clients_.end() && client->second.unsent.size() < kMaxUnsentNoticeBytes)
    send(id, MessageKind::notice, std::string(line));
}

bool Server::send_recording(ClientId id, std::string piece, bool is_last) {
  const auto client = clients_.find(id);
  if (client == clients_.end()) return false;
  if (!is_last && client->second.unsent.size() - client->second.sent_bytes > kMaxUnsentRecordingBytes)
    return false;
  send(id, MessageKind::recording, std::move(piece));
  return true;
}

void Server::send(ClientId id, MessageKind kind, std::string body) {
  Client& client = clients_.at(id);
  // A report can be tens of MiB, so the body's own buffer is the one that is kept.
  body.insert(0,
              client.unsent.substr(std::exchange(client.sent_bytes, 0)) + message_header(kind, body.size()));
  client.unsent = std::move(body);
  loop_.change(client.socket.get(), EPOLLOUT);
}

void Server::keep(ClientId id) { clients_.at(id).kept = true; }

void Server::drop_stalled(Nanos now) {
  std::vector<ClientId> stalled;
  for (const auto& [id, client] : clients_) {
    if (!client.kept && !client.awaits_reply && now - client.progressed_at > kStallLimit)
      stalled.push_back(id);
  }
  for (const ClientId id : stalled) drop(id);
}

void Server::drop(ClientId id) {
  loop_.forget(clients_.at(id).socket.get());
  clients_.erase(id);
  for (const auto& handler : on_disconnect_) handler(id);
}

}  // namespace leakwatch
