#pragma once

#include <functional>
#include <list>
#include <map>
#include <string>

#include "agent/executor.h"
#include "agent/listening_socket.h"
#include "codec/declare.h"
#include "wire/message.h"

namespace leakwatch {

struct Request {
  ClientId client = 0;
  Peer peer;
  const Json& arguments;  // untrusted, and gone when the handler returns
};

// Serves clients on the loop. Each has one request open at a time and a bounded buffer, and is
// dropped if it stalls, so none can hold up the agent or another.
class Server {
 public:
  // It must lead to one reply(), now or later. It may throw on arguments of the wrong type.
  using Handler = std::function<void(const Request&)>;

  // With `only_uid`, everyone else is turned away.
  Server(Loop& loop, ListeningSocket socket, std::optional<unsigned> only_uid);

  void listen(ListeningSocket socket);
  Result<> announce();

  void handle(std::string_view op, Handler handler) { handlers_.emplace(op, std::move(handler)); }
  void on_disconnect(std::function<void(ClientId)> handler) { on_disconnect_.push_back(std::move(handler)); }

  // These do nothing for a client that has gone.
  void reply(ClientId id, Result<std::string> answer);
  void notice(ClientId id, std::string_view line);
  // Returns false, and sends nothing, if the client is too far behind. The last piece is always taken.
  bool send_recording(ClientId id, std::string piece, bool is_last);
  bool is_connected(ClientId id) const { return clients_.contains(id); }

  // Lets the client stay silent for as long as it likes, as one that waits for its suite does.
  void keep(ClientId id);

  void drop_stalled(Nanos now);
  std::size_t client_count() const { return clients_.size(); }
  bool has_had_clients() const { return next_id_ > 1; }

 private:
  struct Client {
    Fd socket;
    Peer peer;
    std::string received;
    std::string unsent;
    std::size_t sent_bytes = 0;
    Nanos progressed_at{};  // when it last completed a request or took some of a reply
    bool awaits_reply = false;
    bool kept = false;
  };

  void accept_client(ListeningSocket& listener);
  Result<> admit(const Peer& peer) const;
  void on_ready(ClientId id, std::uint32_t events);
  void dispatch(ClientId id, const Message& message);
  void send(ClientId id, MessageKind kind, std::string body);
  void advance(ClientId id);
  void drop(ClientId id);

  Loop& loop_;
  std::list<ListeningSocket> listeners_;
  std::optional<unsigned> only_uid_;
  std::map<std::string, Handler, std::less<>> handlers_;
  std::vector<std::function<void(ClientId)>> on_disconnect_;
  bool is_out_of_descriptors_ = false;
  std::map<ClientId, Client> clients_;
  ClientId next_id_ = 1;
};

}  // namespace leakwatch
