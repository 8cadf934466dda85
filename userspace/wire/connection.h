#pragma once

#include <functional>
#include <string>

#include "codec/declare.h"
#include "model/fd.h"
#include "wire/message.h"

namespace leakwatch {

// A client's end of the agent's socket. Its calls block.
class Connection {
 public:
  using OnNotice = std::function<void(const std::string&)>;

  static Result<Connection> open(const std::string& path);

  // The agent knows a client by whichever process connected, so `run` has the command's own
  // process connect a socket that they share.
  explicit Connection(Fd socket) : socket_(std::move(socket)) {}

  // Returns the reply's body. Fails if the agent is silent for `patience`.
  Result<std::string> ask(std::string_view op, Json arguments, Nanos patience = 60s);

  // The two halves of ask(), for a client that must not wait. Call take_reply() when fd() is readable:
  // it is empty until the whole reply has come.
  void send_request(std::string_view op, Json arguments);
  Result<std::optional<std::string>> take_reply(Nanos patience = 0s);

  // For use while no request is open, when fd() is readable. Fails once the agent has gone.
  Result<> take_notices();

  void on_notice(OnNotice handler) { on_notice_ = std::move(handler); }
  void on_recording(OnNotice handler) { on_recording_ = std::move(handler); }
  int fd() const { return socket_.get(); }

 private:
  Result<> receive(Nanos patience);
  Result<std::optional<Message>> next_answer();

  Fd socket_;
  std::string received_;
  OnNotice on_notice_;
  OnNotice on_recording_;
};

}  // namespace leakwatch
