#pragma once

#include <deque>
#include <map>
#include <memory>

#include "correlate/owner.h"
#include "model/container_facts.h"
#include "model/event.h"

namespace leakwatch {

// Who made a request of a container engine: a process of a run, or a job's own `docker` command.
struct Requester {
  RunKey run = 0;
  int pid = 0;
  std::vector<TestId> tests;
  unsigned uid = 0;
  Job job;
};
// Shared, because a command's job is read from /proc a moment after the command begins.
using RequesterRef = std::shared_ptr<const Requester>;

struct StartRequest {
  Nanos time{};
  std::string reference;
  ContainerEngine engine;
  RequesterRef requester;  // null for someone who is neither a run nor a job
  Nanos requester_began{};
};

struct HostContainer {
  std::string id;
  std::string cgroup;
  bool is_running = true;
  Nanos started_at{};
  std::optional<Nanos> ended_at;  // the last time that it did
  ContainerEngine engine;
  ContainerProfile profile;
  bool is_being_named = false;  // its engine has yet to answer for the first time
  bool is_claimed = false;      // it is settled who started it this time
  RequesterRef starter;
  RequesterRef user;  // who last ran something in it: a suite that begins there is theirs

  std::string name() const { return container_name(id, profile.name); }
};

// The host's containers, and the requests that have yet to meet theirs. A container is claimed only by a
// request that names it and came before it began, so never by a coincidence in time.
class ContainerTable {
 public:
  static constexpr std::size_t kMaxContainers = 8192;

  // Null if the table is full, or one of that id is running already.
  HostContainer* start(const std::string& id, const std::string& cgroup, Nanos now);
  void add_request(StartRequest request);
  // Gives it to the latest request that names it, if it is still unclaimed. Returns whether it has a starter
  // by that.
  bool claim(HostContainer& container);
  void forget_old(Nanos now);

  HostContainer* find(const std::string& id);
  const HostContainer* find(const std::string& id) const;
  HostContainer* find_running(std::string_view reference, unsigned engine_uid);
  const std::map<std::string, HostContainer>& all() const { return containers_; }

  // Where to ask about it. The address is empty if nobody is known to have an answer.
  ContainerEngine engine_for(const HostContainer& container) const;
  // Whether one of the run's requests may yet turn out to name a container that has begun.
  bool may_gain_a_container(RunKey run) const;
  ContainerCleanup cleanup_of(const HostContainer& container) const;

 private:
  std::map<std::string, HostContainer> containers_;  // by id
  std::deque<StartRequest> requests_;                // oldest first
};

}  // namespace leakwatch
