#include "engine/containers/job_clients.h"

#include "engine/containers/commands.h"
#include "runners/recognition.h"

namespace leakwatch {
namespace {

constexpr Nanos kClientHeardFor = 30min;  // it may have an image to pull or to build first
constexpr Nanos kHookLingers = 3s;        // a script's next command is about to follow
constexpr std::size_t kMaxJobClients = 1024;

}  // namespace

void JobClients::on_executed(const Event& event, const Executed& executed) {
  const Program& program = executed.program;
  clients_.erase(event.pid);
  if (!may_start_containers(program.arguments) || clients_.size() >= kMaxJobClients) return;
  if (!std::exchange(listening_until_, event.time + kHookLingers)) host_.hear_requests_outside_runs(true);

  const auto requester = std::make_shared<Requester>(Requester{.pid = event.pid, .uid = program.uid});
  const std::string invocation = invocation_of(program.arguments);
  clients_[event.pid] = {requester, event.time + kClientHeardFor,
                         !invocation.starts_with("docker run ") && !invocation.starts_with("docker exec ")};
  surveyor_.identify_job(event.pid, program.uid, [this, requester](const JobOwner& owner) {
    requester->uid = owner.uid;
    requester->job = owner.job;
    if (owner.job.id.empty() && find(requester->pid) == requester) clients_.erase(requester->pid);
  });
}

RequesterRef JobClients::find(int pid) const {
  const auto found = clients_.find(pid);
  return found == clients_.end() ? nullptr : found->second.requester;
}

void JobClients::on_request(int pid, Nanos now) {
  if (const auto found = clients_.find(pid); found != clients_.end() && !found->second.may_ask_again)
    found->second.heard_until = now;
}

void JobClients::on_tick(Nanos now) {
  std::erase_if(clients_, [&](const auto& entry) {
    return now > entry.second.heard_until || tracker_.has_ended(entry.first);
  });
  if (!listening_until_) return;
  if (!clients_.empty()) listening_until_ = now + kHookLingers;
  if (now < *listening_until_) return;
  listening_until_.reset();
  host_.hear_requests_outside_runs(false);
}

}  // namespace leakwatch
