#include "wire/connection.h"

#include <fmt/core.h>
#include <poll.h>

#include <array>

#include "codec/json.h"
#include "wire/address.h"

namespace leakwatch {
namespace {

Error error_in(const std::string& body) {
  const auto fields = decode_text<std::map<std::string, std::string>>(body);
  auto known =
      fields.value_or(std::map<std::string, std::string>{{"message", "the agent's error is unreadable"}});
  return {known["message"], known["hint"]};
}

}  // namespace

Result<Connection> Connection::open(const std::string& path) {
  return SocketAddress::of(path).and_then([&](const SocketAddress& address) -> Result<Connection> {
    Fd endpoint(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (connect(endpoint.get(), address.get(), address.bytes) != 0)
      return fail_errno("no agent listens on " + path);
    return Connection(std::move(endpoint));
  });
}

Result<std::string> Connection::ask(std::string_view op, Json arguments, Nanos patience) {
  send_request(op, std::move(arguments));
  while (true) {
    auto reply = take_reply(patience);
    if (!reply) return fail(reply.error());
    if (*reply) return std::move(**reply);
  }
}

void Connection::send_request(std::string_view op, Json arguments) {
  arguments["op"] = op;
  const std::string body = dump(arguments);
  const std::string request = message_header(MessageKind::request, body.size()) + body;
  // An agent that refuses a client says why and hangs up, so a failed send leaves a reason to read.
  for (std::string_view rest = request; !rest.empty();) {
    const ssize_t sent = send(fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) break;
    if (sent > 0) rest.remove_prefix(sent);
  }
}

Result<std::optional<std::string>> Connection::take_reply(Nanos patience) {
  auto answer = next_answer();
  if (answer && !*answer) answer = receive(patience).and_then([&] { return next_answer(); });
  if (!answer) return fail(answer.error());
  if (!*answer) return std::nullopt;
  if ((*answer)->kind != MessageKind::reply) return fail(error_in((*answer)->body));
  return std::move((*answer)->body);
}

Result<> Connection::take_notices() {
  return receive(0s).and_then([&] { return next_answer(); }).map([](const auto&) {});
}

Result<std::optional<Message>> Connection::next_answer() {
  while (true) {
    auto message = take_message(received_, kLargestReply);
    if (!message || !*message) return message;
    const MessageKind kind = (*message)->kind;
    if (kind != MessageKind::notice && kind != MessageKind::recording) return message;
    if (const OnNotice& handler = kind == MessageKind::notice ? on_notice_ : on_recording_)
      handler((*message)->body);
  }
}

Result<> Connection::receive(Nanos patience) {
  pollfd readable{fd(), POLLIN};
  const int ready = poll(&readable, 1, static_cast<int>(patience / 1ms));
  if (ready == 0)
    return fail(fmt::format("the agent gave no answer in {}", format_duration(to_seconds(patience))));
  if (ready < 0) return {};  // a signal; the caller comes back

  std::array<char, 64 * kKiB> block;
  const ssize_t bytes = recv(fd(), block.data(), block.size(), 0);
  if (bytes <= 0) return fail("the agent has gone");
  received_.append(block.data(), bytes);
  return {};
}

}  // namespace leakwatch
