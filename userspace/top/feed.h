#pragma once

#include "top/state.h"
#include "wire/connection.h"

namespace leakwatch {

// Keeps one request for a snapshot open with the agent, and connects again when that is lost. It never waits.
class SnapshotFeed {
 public:
  explicit SnapshotFeed(std::string socket_path) : socket_path_(std::move(socket_path)) {}

  // Call it at least once a second.
  void on_tick(TopState& state, Nanos now);
  void on_readable(TopState& state, Nanos now);

  int fd() const { return connection_ ? connection_->fd() : -1; }

 private:
  void give_up(TopState& state, const Error& error, Nanos now);
  void ask(const TopState& state, Nanos now);

  std::string socket_path_;
  std::optional<Connection> connection_;
  Nanos asked_at_{};
  Nanos retry_at_{};
};

// One snapshot, with every worker in it. It waits until the agent has read the host twice.
Result<LiveSnapshot> fetch_snapshot(const std::string& socket_path);

}  // namespace leakwatch
