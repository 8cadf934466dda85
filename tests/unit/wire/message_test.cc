#include "wire/message.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>

namespace leakwatch {

TEST_CASE("messages arrive whole however the stream is cut") {
  CHECK(rc::check([](const std::vector<std::string>& bodies) {
    std::string stream;
    for (const std::string& body : bodies) stream += message_header(MessageKind::notice, body.size()) + body;
    const auto piece = *rc::gen::inRange<std::size_t>(1, 300);

    std::string received;
    std::vector<std::string> taken;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
      received += stream.substr(at, piece);
      while (auto message = take_message(received, kMiB).value()) taken.push_back(message->body);
    }
    RC_ASSERT(taken == bodies);
  }));
}

TEST_CASE("a message that is foreign or too large is refused at its header") {
  std::string foreign = "GET / HTTP/1.1";
  CHECK_FALSE(take_message(foreign, kMiB).has_value());
  std::string large = message_header(MessageKind::request, kMiB + 1);
  CHECK(take_message(large, kMiB).error().message == "the message is over 1.0 MiB");
}

}  // namespace leakwatch
