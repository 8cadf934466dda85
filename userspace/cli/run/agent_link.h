#pragma once

#include "cli/run/recording_file.h"
#include "wire/connection.h"
#include "wire/watch_request.h"

namespace leakwatch {

// One run's connection to its agent. When the service is restarted, the run goes on with the next one.
class AgentLink {
 public:
  // Begins the run. `service_path` is empty for a private agent, which has no successor.
  static Result<AgentLink> watch(Connection connection, std::string service_path, WatchRequest request,
                                 RecordingFile* recording);

  // While the command runs: wait for this to be readable, or for the time to pass, and then call attend().
  int fd() const { return connection_ ? connection_->fd() : -1; }
  std::optional<Nanos> patience() const;
  void attend();

  // Empty where the agent is too old to tell.
  std::string run_id() const { return ticket_ ? ticket_->run : ""; }

  // The run's report so far, as JSON, without stacks.
  Result<std::string> live_report();

  // The command never started.
  void cancel();
  bool has_linger_limit() const { return request_.settings.guards.linger_seconds.has_value(); }
  // Returns the report, as JSON.
  Result<std::string> finish(int exit_status, bool with_tests);

 private:
  AgentLink(std::string service_path, WatchRequest request, RecordingFile* recording)
      : service_path_(std::move(service_path)), request_(std::move(request)), recording_(recording) {}

  void use(Connection connection);
  void lose_connection();
  bool can_resume() const { return ticket_ && !service_path_.empty(); }
  void try_to_resume();

  std::string service_path_;
  WatchRequest request_;
  RecordingFile* recording_;  // it may be null
  std::optional<RunTicket> ticket_;
  std::optional<Connection> connection_;
  Nanos lost_at_{};
  bool is_stored_ = false;  // the next agent has finished the run by itself
};

}  // namespace leakwatch
