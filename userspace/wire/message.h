#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/result.h"
#include "model/units.h"

// On the agent's socket, a message is its kind in one byte, its length in four (little-endian), and
// its body. A client sends one request at a time. Notices and pieces of a recording may come at any time.
namespace leakwatch {

enum class MessageKind : char {
  request = 'q',  // JSON: {"op": …, and its arguments}
  reply = 'r',
  error = 'e',      // JSON: {"message": …, "hint": …}
  notice = 'n',     // a line for the client's user
  recording = 'd',  // the next piece of a run's recording
};

struct Message {
  MessageKind kind = MessageKind::request;
  std::string body;
};

inline constexpr Bytes kLargestRequest = 512 * kKiB;
inline constexpr Bytes kLargestReply = kGiB;

std::string message_header(MessageKind kind, std::size_t body_bytes);

// Takes a message from the front of `received`, if a whole one is there. A message that is over
// `limit_bytes`, or of no known kind, is refused as soon as its header has come.
Result<std::optional<Message>> take_message(std::string& received, Bytes limit_bytes);

}  // namespace leakwatch
