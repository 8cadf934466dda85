#include "wire/message.h"

#include <fmt/core.h>

#include <utility>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kHeaderBytes = 5;

}  // namespace

std::string message_header(MessageKind kind, std::size_t body_bytes) {
  std::string header(1, static_cast<char>(kind));
  for (int shift = 0; shift < 32; shift += 8) header += static_cast<char>(body_bytes >> shift);
  return header;
}

Result<std::optional<Message>> take_message(std::string& received, Bytes limit_bytes) {
  if (received.size() < kHeaderBytes) return std::nullopt;
  if (!contains("qrend", std::string_view(received).substr(0, 1)))
    return fail("the message is not leakwatch's");
  Bytes body_bytes = 0;
  for (std::size_t i = kHeaderBytes - 1; i > 0; --i)
    body_bytes = body_bytes << 8 | static_cast<unsigned char>(received[i]);
  if (body_bytes > limit_bytes) return fail(fmt::format("the message is over {}", format_size(limit_bytes)));

  const std::size_t message_bytes = kHeaderBytes + body_bytes;
  if (received.size() < message_bytes) return std::nullopt;
  Message message{static_cast<MessageKind>(received.front()),
                  std::exchange(received, received.substr(message_bytes))};
  message.body.resize(message_bytes);
  message.body.erase(0, kHeaderBytes);
  return message;
}

}  // namespace leakwatch
