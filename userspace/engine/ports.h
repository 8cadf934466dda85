#pragma once

#include <functional>

#include "model/cgroup.h"
#include "model/container_facts.h"
#include "model/event.h"
#include "model/host_history.h"
#include "model/stack_dump.h"
#include "model/waits.h"

namespace leakwatch {

// All that the engine asks of the world, besides a ProcessTracker and a ProcessControl. The agent has the
// real ones, and tests have fakes. No call may block: answers come later, on the engine's thread.

template <typename Answer>
using Then = std::function<void(Answer)>;

class Clock {
 public:
  virtual ~Clock() = default;
  virtual Nanos now() const = 0;  // monotonic, as events are timed
  virtual double unix_now() const = 0;
  virtual void after(Nanos delay, std::function<void()> task) = 0;
  virtual void tick_soon() = 0;

  // What to add to a monotonic time, in seconds, for Unix time.
  double epoch() const { return unix_now() - to_seconds(now()); }
};

class Machine {
 public:
  virtual ~Machine() = default;
  virtual std::string host_name() const = 0;
  virtual std::string boot_id() const = 0;
  virtual int agent_pid() const = 0;
  virtual unsigned agent_uid() const = 0;
  virtual std::string new_id() = 0;  // for a run, an alert or an incident
};

// What /proc tells of a process of no run.
struct ProcessProfile {
  std::string program;
  std::string command;  // masked
  std::vector<Cgroup> cgroups;
};

// A cgroup above a process that was killed for memory.
struct CgroupAtKill {
  std::string path;
  std::optional<MemorySample> sample;  // absent without a limit
};

// Reads that may wait for a disk or for a stuck process. When too many are waiting, the answer is empty.
class HostReader {
 public:
  template <typename Value>
  using ByPid = std::map<int, Value>;

  virtual ~HostReader() = default;
  virtual void dump_stacks(DumpRequest request, Then<Dump> then) = 0;
  virtual void name_origins(std::vector<OriginRef> origins, Then<OriginNames> then) = 0;
  virtual void measure_sharing(std::vector<int> pids, Then<ByPid<SharingMeasured>> then) = 0;
  virtual void read_handles(std::vector<int> pids, Then<ByPid<std::vector<HandleGroup>>> then) = 0;
  virtual void read_waits(std::vector<int> pids, Then<WaitsByPid> then) = 0;
  virtual void read_profiles(std::vector<int> pids, Then<ByPid<ProcessProfile>> then) = 0;
  virtual void read_pids_max(std::vector<int> pids, Then<ByPid<Limit>> then) = 0;
  // The first of `pids` that is still there speaks for them all.
  virtual void read_limit(LimitedResource resource, std::vector<int> pids,
                          Then<std::optional<Limit>> then) = 0;
  // Innermost first. `last_known` stands in if the victim has gone.
  virtual void read_cgroups_of_kill(const MemoryKill& kill, std::vector<Cgroup> last_known,
                                    const MemorySample& host, Then<std::vector<CgroupAtKill>> then) = 0;
};

// Docker, Podman, and their containers' cgroups.
class ContainerHost {
 public:
  virtual ~ContainerHost() = default;
  // The profile has no name if the engine is absent or slow.
  virtual void describe_container(const ContainerEngine& engine, const std::string& id,
                                  const std::string& cgroup, Then<ContainerProfile> then) = 0;
  // Both are by id. Those that have gone are left out of the answer.
  virtual void measure_containers(std::map<std::string, std::string> cgroups,
                                  Then<std::map<std::string, Bytes>> then) = 0;
  virtual void hear_requests_outside_runs(bool hears) = 0;
};

// The stderr of the `leakwatch run` that waits for a run, if one does.
class JobOutput {
 public:
  virtual ~JobOutput() = default;
  virtual void tell(RunKey run, std::string_view line) = 0;
};

// The operator's webhooks and commands.
class AlertOutput {
 public:
  virtual ~AlertOutput() = default;
  virtual void post(const Notice& notice) = 0;
  // Brings an open alert up to date, and tells nobody.
  virtual void refresh(const Notice& notice) = 0;
};

class HistoryStore {
 public:
  virtual ~HistoryStore() = default;
  virtual void save(HostHistory history, std::vector<StoredIncident> incidents, const HostMemory& host,
                    Then<Result<>> then) = 0;
};

}  // namespace leakwatch
