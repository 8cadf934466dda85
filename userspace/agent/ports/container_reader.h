#pragma once

#include "agent/executor.h"
#include "engine/ports.h"
#include "host/cgroups.h"
#include "kernel/probes.h"

namespace leakwatch {

// Asks container engines, and reads containers' cgroups. An engine may hang, so those questions have a lane
// of their own.
class ContainerReader : public ContainerHost {
 public:
  // `probes` is null in basic mode.
  ContainerReader(Executor& executor, Probes* probes) : executor_(executor), probes_(probes) {}

  void describe_container(const ContainerEngine& engine, const std::string& id, const std::string& cgroup,
                          Then<ContainerProfile> then) override;
  void measure_containers(std::map<std::string, std::string> cgroups,
                          Then<std::map<std::string, Bytes>> then) override;
  void hear_requests_outside_runs(bool hears) override;

 private:
  Executor& executor_;
  Probes* probes_;
  const CgroupTree tree_{"memory"};
};

}  // namespace leakwatch
