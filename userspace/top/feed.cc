#include "top/feed.h"

#include <fmt/core.h>

#include "codec/json.h"
#include "codec/live.h"

namespace leakwatch {
namespace {

constexpr Nanos kBetweenAttempts = 500ms;
constexpr Nanos kNotableSilence = 3s;

}  // namespace

void SnapshotFeed::on_tick(TopState& state, Nanos now) {
  if (connection_ && now - asked_at_ > kNotableSilence) {
    state.link_trouble =
        fmt::format("The agent has not answered for {}.", format_duration(to_seconds(now - asked_at_)));
  }
  if (connection_ || now < retry_at_) return;
  auto opened = Connection::open(socket_path_);
  if (!opened) return give_up(state, opened.error(), now);
  connection_ = std::move(*opened);
  ask(state, now);
}

void SnapshotFeed::on_readable(TopState& state, Nanos now) {
  const auto reply = connection_->take_reply();
  if (!reply) return give_up(state, reply.error(), now);
  if (!*reply) return;
  auto snapshot = decode_text<LiveSnapshot>(**reply);
  if (!snapshot) return give_up(state, snapshot.error(), now);
  take_snapshot(state, std::move(*snapshot));
  ask(state, now);
}

void SnapshotFeed::give_up(TopState& state, const Error& error, Nanos now) {
  connection_.reset();
  retry_at_ = now + kBetweenAttempts;
  state.link_trouble = fmt::format("Reconnecting: {}", error.message);
}

void SnapshotFeed::ask(const TopState& state, Nanos now) {
  connection_->send_request("live", wanted_by(state));
  asked_at_ = now;
}

Result<LiveSnapshot> fetch_snapshot(const std::string& socket_path) {
  return Connection::open(socket_path)
      .and_then([](Connection agent) { return agent.ask("live", LiveRequest{}); })
      .and_then(decode_text<LiveSnapshot>);
}

}  // namespace leakwatch
