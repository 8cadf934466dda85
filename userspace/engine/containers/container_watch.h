#pragma once

#include "engine/census.h"
#include "engine/containers/job_clients.h"
#include "engine/run_table.h"

namespace leakwatch {

// Joins each container to whoever started it, has it named and measured, and publishes that as events of the
// starter's run. It never waits for a container engine: until one answers, a container goes by its id.
class ContainerWatch : public Observer {
 public:
  ContainerWatch(RunTable& runs, Census& census, const ProcessTracker& tracker, Surveyor& surveyor,
                 HostReader& reader, ContainerHost& host, JobOutput& job_output, Clock& clock)
      : runs_(runs),
        census_(census),
        reader_(reader),
        host_(host),
        job_output_(job_output),
        clock_(clock),
        clients_(tracker, surveyor, host) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override { told_of_wait_.erase(run.key()); }

  const ContainerTable& table() const { return table_; }
  // The open run that started it, if any.
  const WatchedRun* run_of(const HostContainer& container) const;
  // The run or the job for which a suite in this container works. Null if there is none.
  RequesterRef user_of(const std::string& id) const;
  // Makes a new run in this container part of that job, and the property of the job's owner.
  void join_job(Run& description, const std::string& id) const;

  // For a run whose command has ended: false while something may yet remove the containers that it left.
  bool may_finish(const WatchedRun& run);

 private:
  RequesterRef requester_of(const Event& event, const WatchedRun* run, int client_pid) const;
  void on_request(const Event& event, const WatchedRun* run, const ContainerRequested& request,
                  int client_pid, std::string bundle = {});
  void on_executed(const Event& event, const WatchedRun* run, const Executed& executed);
  void on_started(const std::string& id, const std::string& cgroup, Nanos time);
  void on_ended(const ContainerCgroupChanged& change, Nanos time);
  void claim(HostContainer& container);
  void ask_engine(const std::string& id, Nanos started_at, int attempt);
  void find_earlier_containers();
  void measure();

  RunTable& runs_;
  Census& census_;
  HostReader& reader_;
  ContainerHost& host_;
  JobOutput& job_output_;
  Clock& clock_;
  JobClients clients_;
  ContainerTable table_;
  std::set<RunKey> told_of_wait_;
  Nanos next_search_{};
  bool is_measuring_ = false;
};

// What a run is told of a container.
ContainerDescribed description_of(const HostContainer& container, const ContainerTable& table);

}  // namespace leakwatch
