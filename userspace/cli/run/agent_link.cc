#include "cli/run/agent_link.h"

#include <thread>

#include "cli/output.h"
#include "codec/json.h"
#include "kernel/machine.h"

namespace leakwatch {
namespace {

constexpr Nanos kReconnectEvery = 100ms;
constexpr Nanos kPatienceForAnswer = 5s;  // signals are not relayed meanwhile
// From the agent's going. systemd starts the next one after two seconds.
constexpr Nanos kPatienceForRestart = 10s;

}  // namespace

Result<AgentLink> AgentLink::watch(Connection connection, std::string service_path, WatchRequest request,
                                   RecordingFile* recording) {
  request.can_resume = true;
  request.record = recording != nullptr;
  AgentLink link(std::move(service_path), std::move(request), recording);
  link.use(std::move(connection));
  const auto accepted = link.connection_->ask("watch", link.request_);
  if (!accepted) return fail(accepted.error());
  if (const auto ticket = decode_text<RunTicket>(*accepted)) link.ticket_ = *ticket;
  if (recording && !link.ticket_) return fail("the agent is too old to record a run", "restart the service");
  return link;
}

void AgentLink::use(Connection connection) {
  connection.on_notice(print_notice);
  if (recording_)
    connection.on_recording([file = recording_](const std::string& piece) { file->append(piece); });
  connection_ = std::move(connection);
}

std::optional<Nanos> AgentLink::patience() const {
  return !connection_ && can_resume() ? std::optional(kReconnectEvery) : std::nullopt;
}

void AgentLink::attend() {
  if (!connection_) return try_to_resume();
  if (connection_->take_notices()) return;
  lose_connection();
  print_notice("the agent has gone; the command goes on");
}

void AgentLink::lose_connection() {
  connection_.reset();
  lost_at_ = monotonic_now();
}

void AgentLink::try_to_resume() {
  auto fresh = Connection::open(service_path_);
  if (!fresh) return;
  use(std::move(*fresh));
  const auto answer = connection_->ask("resume", ResumeRequest{*ticket_, request_}, kPatienceForAnswer);
  if (!answer) return connection_.reset();
  is_stored_ = *answer == kAlreadyStored;
  if (const auto ticket = decode_text<RunTicket>(*answer)) ticket_ = *ticket;
  print_notice("the agent is back; what happened in between was not watched");
}

Result<std::string> AgentLink::live_report() {
  if (!connection_ || !ticket_) return fail("the agent has gone");
  return connection_->ask("live_run", {{"run", ticket_->run}});
}

void AgentLink::cancel() {
  if (connection_) (void)connection_->ask("cancel", Json::object());
}

Result<std::string> AgentLink::finish(int exit_status, bool with_tests) {
  Result<std::string> report = fail("the agent has gone");
  for (bool has_been_lost = !connection_;; std::this_thread::sleep_for(kReconnectEvery)) {
    if (!connection_ && can_resume()) try_to_resume();
    if (connection_) {
      report = is_stored_
                   ? connection_->ask("report", {{"run", ticket_->run}})
                   : connection_->ask("finish", {{"exit_status", exit_status}, {"with_tests", with_tests}});
      if (report) return report;
      if (!std::exchange(has_been_lost, true)) lose_connection();
      connection_.reset();
    }
    if (!can_resume() || monotonic_now() - lost_at_ > kPatienceForRestart) return report;
  }
}

}  // namespace leakwatch
