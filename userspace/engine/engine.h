#pragma once

#include "engine/containers/container_kills.h"
#include "engine/discovery/discovery.h"
#include "engine/guards/ceilings.h"
#include "engine/guards/lingering.h"
#include "engine/guards/stalls.h"
#include "engine/pressure/disk_alerts.h"
#include "engine/pressure/limit_alerts.h"
#include "engine/pressure/memory_alerts.h"
#include "engine/sampling/memory_room.h"
#include "engine/sampling/usage_sampler.h"

namespace leakwatch {

struct Ports {
  Clock& clock;
  Machine& machine;
  ProcessTracker& tracker;
  ProcessControl& control;
  HostReader& reader;
  Surveyor& surveyor;
  JobOutput& job_output;
  AlertOutput& alert_output;
  HistoryStore& history;
  ContainerHost& containers;
};

enum class AgentRole {
  service,         // watches the host until it is told to stop
  for_one_client,  // started by a command that found no service; it ends when that one has gone
  for_one_view,    // the same for `top`: it finds runs as the service does, but only looks
};

// Every decision of the agent: when to begin a run, alert, open an incident or stop a run. It acts on events
// and time alone, and reaches the world only through its ports.
//
// Every part exists in every role. A role only chooses which of them follow events.
struct Engine {
  // Events are published to `everyone`, which must include `observers`. Tell it when `settings` change.
  Engine(AgentRole role, const Ports& ports, const HostSettings& settings, Observer& everyone);

  Observers observers;  // the parts below, in the order in which they learn of an event

  RunTable runs;
  Census census;
  ContainerWatch containers;
  ContainerKills container_kills;
  UsageSampler usage;
  SharedPages shared_pages;
  RunStopper stopper;
  Ceilings ceilings;
  Stalls stalls;
  Lingering lingering;
  MemoryWatch memory;
  MemoryRoom memory_room;
  BlackBox black_box;
  Incidents incidents;
  Alerts alerts;
  MemoryAlerts memory_alerts;
  LimitAlerts limit_alerts;
  DiskAlerts disk_alerts;
  Discovery discovery;
};

}  // namespace leakwatch
