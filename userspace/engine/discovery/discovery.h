#pragma once

#include "engine/census.h"
#include "engine/containers/container_watch.h"
#include "engine/discovery/surveyor.h"
#include "engine/run_table.h"

namespace leakwatch {

// Finds the runs that nobody announced: by a rule as they execute, by pytest's first test, and among the
// processes that were there before the agent. A run begins at once, and its details follow.
//
// A suite in a container joins the run or the job that started the container. A run gains it even where no
// runs are looked for.
class Discovery : public Observer {
 public:
  Discovery(RunTable& runs, Census& census, const ContainerWatch& containers, ProcessTracker& tracker,
            Surveyor& surveyor, Clock& clock, Machine& machine, const HostSettings& settings)
      : runs_(runs),
        census_(census),
        containers_(containers),
        tracker_(tracker),
        surveyor_(surveyor),
        clock_(clock),
        machine_(machine),
        settings_(settings) {}

  // Call it once the runs of the agent before have been taken up, or they would be found again.
  void start();
  // No more runs begin.
  void stop() { since_ns_.reset(); }

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_settings_changed() override;

 private:
  struct Candidate {
    int pid = 0;
    unsigned uid = 0;
    std::optional<std::uint64_t> born_ns;
    std::string command;  // empty for the parent of a worker
    std::string container;
  };

  void on_executed(int pid, const Executed& executed);
  void on_found(const Event& event, const Adopted& found);
  void apply_rules(std::vector<CensusRow> processes);
  bool is_off_limits(int pid) const;
  void adopt(const Candidate& candidate);
  static Adoption adoption_of(const Candidate& candidate);
  const WatchedRun* run_around(const Candidate& candidate) const;
  const WatchedRun* begin(const Candidate& candidate, RunKey found_as, std::optional<Nanos> started);
  void describe(const WatchedRun& run, const ProcessSurvey& survey);

  RunTable& runs_;
  Census& census_;
  const ContainerWatch& containers_;
  ProcessTracker& tracker_;
  Surveyor& surveyor_;
  Clock& clock_;
  Machine& machine_;
  const HostSettings& settings_;
  Surveyor::Rules rules_;
  std::set<int> own_lineage_;              // the agent and its ancestors: it must never watch itself
  std::optional<std::uint64_t> since_ns_;  // absent while discovery is off
  bool is_started_ = false;
  bool looks_into_containers_ = false;
};

}  // namespace leakwatch
