#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/fd.h"
#include "model/result.h"
#include "settings/store_location.h"

// Where no service listens, a command starts an agent for itself: the same engine behind the same
// socket. It is a process apart, so it can be privileged alone, and its death harms no suite.
namespace leakwatch {

class PrivateAgent {
 public:
  // Returns once it listens. If it cannot, it has said why itself, and the result is empty.
  static Result<std::optional<PrivateAgent>> start(const std::vector<std::string>& flags, bool through_sudo,
                                                   const std::optional<StoreLocation>& shared_store = {});

  // One that also finds the host's runs by itself, and guards none. It needs root.
  static Result<std::optional<PrivateAgent>> start_for_view() { return start({"--private-view"}, false); }

  PrivateAgent(PrivateAgent&&) = default;
  PrivateAgent& operator=(PrivateAgent&&) = default;

  // Waits until it has closed the store, and prints its last words. Close every connection to it first.
  ~PrivateAgent();

  const std::string& socket_path() const { return socket_path_; }

 private:
  PrivateAgent(std::string socket_path, Fd output)
      : socket_path_(std::move(socket_path)), output_(std::move(output)) {}

  std::string socket_path_;
  Fd output_;
};

// For the agent: takes from its input how the job reaches the shared store.
Result<> adopt_job_variables();

// The agent's side of that. For a service, which stays in the foreground, it does nothing.
class Detachment {
 public:
  // Goes on in a child, in a session of its own. The caller's process exits when that is ready, or has
  // failed.
  static Detachment begin();

  void report_ready();
  // The client prints the notice, if it is not empty.
  void report_store_closed(const std::string& notice) const;

 private:
  int ready_ = -1;  // after a failure it stays open until exit, so that the error is printed first
  bool detached_ = false;
};

}  // namespace leakwatch
