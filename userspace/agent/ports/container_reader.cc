#include "agent/ports/container_reader.h"

#include <spdlog/spdlog.h>

#include "container_api/containers.h"
#include "host/cgroup_memory.h"

namespace leakwatch {

// Each user's engine takes its turn, so one that hangs holds up the others only so long.
void ContainerReader::describe_container(const ContainerEngine& engine, const std::string& id,
                                         const std::string& cgroup, Then<ContainerProfile> then) {
  auto describe = [this, engine, id, cgroup](const std::stop_token& stop) {
    ContainerProfile profile = leakwatch::describe_container(engine, id, stop);
    if (const auto groups = tree_.above(cgroup); !groups.empty())
      profile.limit_bytes = read_memory_limit(groups.front());
    return profile;
  };
  executor_.submit_or({JobLane::container_engines, engine.uid}, std::move(describe), std::move(then),
                      ContainerProfile());
}

void ContainerReader::measure_containers(std::map<std::string, std::string> cgroups,
                                         Then<std::map<std::string, Bytes>> then) {
  auto measure = [this, cgroups = std::move(cgroups)] {
    std::map<std::string, Bytes> measured;
    for (const auto& [id, path] : cgroups) {
      const auto groups = tree_.above(path);
      if (const auto bytes = groups.empty() ? std::nullopt : read_process_memory(groups.front()))
        measured[id] = *bytes;
    }
    return measured;
  };
  executor_.submit_or({JobLane::cgroups}, std::move(measure), std::move(then),
                      std::map<std::string, Bytes>());
}

void ContainerReader::hear_requests_outside_runs(bool hears) {
  if (const auto done = probes_ ? probes_->hear_requests_outside_runs(hears) : Result<>(); !done)
    spdlog::warn("the containers that jobs start will not be joined to them: {}", done.error().message);
}

}  // namespace leakwatch
