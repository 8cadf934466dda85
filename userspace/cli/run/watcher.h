#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cli/private_agent.h"
#include "runners/injection.h"

namespace leakwatch {

enum class WantedMode { automatic, kernel, basic };
constexpr auto names(WantedMode) { return std::array{"auto", "kernel", "basic"}; }

// The agent that will watch a run: the service, or one of the run's own, with probes or in basic mode.
class Watcher {
 public:
  // If there can be none, the result is an error; or empty, where the agent has said why itself.
  static Result<std::optional<Watcher>> find_or_start(WantedMode mode, bool through_sudo,
                                                      const std::optional<StoreLocation>& shared_store);

  Watcher() = default;
  Watcher(Watcher&& other) noexcept;
  // It removes the markers' socket, which an agent that was killed leaves behind.
  ~Watcher();

  // Empty for a private agent.
  const std::string& service_path() const { return service_path_; }
  const std::string& socket_path() const { return own_agent_ ? own_agent_->socket_path() : service_path_; }

  bool is_basic() const { return !marker_socket_.empty(); }
  const std::string& marker_socket() const { return marker_socket_; }

  // What leads the suite's markers to this watcher.
  std::vector<Variable> variables() const;

 private:
  std::string service_path_;
  std::optional<PrivateAgent> own_agent_;
  std::string marker_socket_;
};

}  // namespace leakwatch
