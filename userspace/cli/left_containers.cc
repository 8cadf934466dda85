#include "cli/left_containers.h"

#include "codec/json.h"
#include "container_api/containers.h"
#include "host/cgroups.h"
#include "host/processes.h"
#include "model/container_id.h"
#include "wire/address.h"
#include "wire/connection.h"

namespace leakwatch {
namespace {

std::set<std::string> containers_in_proc() {
  const CgroupTree tree("memory");
  std::set<std::string> ids;
  for (const int pid : list_pids()) {
    for (const Cgroup& group : tree.above(pid)) ids.emplace(container_id_in(base_name(group.path)));
  }
  return ids;
}

PresentContainer::State state_of_container(const Container& container) {
  using State = PresentContainer::State;
  if (container.allowed) return State::allowed;
  if (container.cleanup == ContainerCleanup::kept_for_reuse) return State::reusable;
  // A reaper may serve other runs too, and ends by itself.
  return container.cleanup == ContainerCleanup::is_reaper ? State::reaper : State::running;
}

}  // namespace

Presence presence_of(const std::vector<RunLeftovers>& runs) {
  constexpr std::size_t kMostAskedAbout = 4000;  // of each kind, which fits in a request
  PresenceRequest asked;
  for (const RunLeftovers& run : runs) {
    for (const Process& process : run.processes) {
      if (asked.processes.size() < kMostAskedAbout) asked.processes.emplace(process.pid, process.born_ns);
    }
    for (const Container& container : run.containers) {
      if (asked.containers.size() < kMostAskedAbout) asked.containers.insert(container.id);
    }
  }
  auto answer = Connection::open(default_socket_path())
                    .and_then([&](Connection agent) { return agent.ask("presence", asked); })
                    .and_then(decode_text<Presence>);
  if (answer) return std::move(*answer);
  return {.containers = asked.containers.empty() ? asked.containers : containers_in_proc()};
}

std::vector<PresentContainer> find_left_containers(const std::vector<RunLeftovers>& runs,
                                                   const Presence& presence, bool remove) {
  using State = PresentContainer::State;
  std::set<std::string_view> listed;  // the latest run to have started one comes first
  std::vector<PresentContainer> found;
  for (const RunLeftovers& run : runs) {
    for (const Container& container : run.containers) {
      // The container in which this command runs is in use.
      if (!presence.containers.contains(container.id) || container.id == presence.own_container) continue;
      if (listed.insert(container.id).second)
        found.push_back({&run, &container, state_of_container(container)});
    }
  }
  for (PresentContainer& present : found) {
    if (!remove || present.state != State::running) continue;
    const Container& container = *present.container;
    if (const auto removed = remove_container({container.engine, container.engine_uid}, container.id)) {
      present.state = State::removed;
    } else {
      present.failure = removed.error();
    }
  }
  return found;
}

}  // namespace leakwatch
