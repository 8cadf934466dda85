#include "engine/engine.h"

namespace leakwatch {

Engine::Engine(AgentRole role, const Ports& ports, const HostSettings& settings, Observer& everyone)
    : runs(ports.tracker, ports.clock, ports.machine, everyone),
      census(ports.tracker, ports.clock),
      containers(runs, census, ports.tracker, ports.surveyor, ports.reader, ports.containers,
                 ports.job_output, ports.clock),
      container_kills(runs, containers, ports.job_output, ports.clock),
      usage(runs, census, ports.tracker),
      shared_pages(runs, ports.reader, ports.clock),
      stopper(runs, census, ports.control, ports.reader, ports.job_output, ports.clock, ports.machine,
              settings),
      ceilings(runs, stopper, shared_pages, ports.control, ports.clock, settings),
      stalls(runs, stopper, settings),
      lingering(runs, stopper, ports.reader, ports.job_output, ports.clock, settings),
      memory(runs, census, containers, ports.reader),
      memory_room(runs, memory.scopes()),
      black_box(runs, memory, ports.history, ports.clock, role == AgentRole::service),
      incidents(runs, memory, black_box, ports.reader, ports.clock, ports.machine),
      alerts(ports.alert_output, ports.job_output, ports.clock, ports.machine),
      memory_alerts(runs, memory, incidents, alerts, stopper, ports.machine, settings),
      limit_alerts(runs, alerts, ports.reader, ports.clock, settings),
      disk_alerts(runs, alerts, settings),
      discovery(runs, census, containers, ports.tracker, ports.surveyor, ports.clock, ports.machine,
                settings) {
  observers.add(containers);
  observers.add(container_kills);
  observers.add(usage);
  observers.add(shared_pages);
  if (role != AgentRole::for_one_view) {
    observers.add(ceilings);
    observers.add(stalls);
    observers.add(lingering);
  }
  observers.add(stopper);

  // For each sample: look, alert, bring the incidents up to date, and record all that.
  observers.add(memory);
  observers.add(memory_room);
  observers.add(memory_alerts);
  observers.add(limit_alerts);
  observers.add(disk_alerts);
  observers.add(incidents);
  observers.add(black_box);
  observers.add(alerts);

  observers.add(discovery);
}

}  // namespace leakwatch
