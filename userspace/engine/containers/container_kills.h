#pragma once

#include "engine/containers/container_watch.h"

namespace leakwatch {

// When the kernel kills a process of a container for memory, this tells the runs that depend on it: the one
// that started it, those of the job that did, and those that have connected to it.
class ContainerKills : public Observer {
 public:
  ContainerKills(RunTable& runs, const ContainerWatch& containers, JobOutput& job_output, Clock& clock)
      : runs_(runs), containers_(containers), job_output_(job_output), clock_(clock) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_run_ending(const WatchedRun& run) override { peers_.erase(run.key()); }

 private:
  // The tests that last connected to each address and port.
  using Peers = std::map<std::pair<std::string, int>, std::vector<TestId>>;

  void note_peer(const Event& event, const WatchedRun& run, const PeerConnected& peer);
  void on_kill(const CensusRow& victim);
  // Absent if the run never connected to it.
  std::optional<std::vector<TestId>> tests_connected(const WatchedRun& run, const HostContainer& container);
  void tell(const WatchedRun& run, const HostContainer& container, ContainerKilled kill);
  void tell_of_earlier_kills(RunKey key);

  RunTable& runs_;
  const ContainerWatch& containers_;
  JobOutput& job_output_;
  Clock& clock_;
  std::map<RunKey, Peers> peers_;
  std::deque<ContainerKilled> untold_;  // they came between a job's runs, and wait for its next
};

}  // namespace leakwatch
