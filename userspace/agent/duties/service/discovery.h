#pragma once

#include <set>

#include "agent/agent.h"
#include "agent/process_survey.h"

namespace leakwatch {

// Finds the runs that nobody announced: by a rule as they execute, by pytest's first test, and among
// the processes that were there before the agent. A run begins at once, and its details follow.
class Discovery : public Duty {
 public:
  explicit Discovery(Agent& agent);

  void on_start() override;
  void on_event(const Event& event, WatchedRun* run) override;
  void on_settings_changed() override;

 private:
  struct Candidate {
    int pid = 0;
    unsigned uid = 0;
    std::optional<std::uint64_t> born_ns;
    std::string command;
  };

  void on_executed(int pid, const Executed& executed);
  void on_found(const Event& event, const Adopted& found);
  void look_for_earlier_runs();
  void adopt(const Candidate& candidate);
  WatchedRun* begin(const Candidate& candidate, RunKey found_as, std::optional<Nanos> started);
  void complete(RunKey key, const ProcessSurvey& survey);
  bool is_off_limits(int pid) const;

  Agent& agent_;
  std::shared_ptr<const std::vector<DiscoveryRule>> rules_;
  std::set<int> own_lineage_;              // the agent and its ancestors: it must never watch itself
  std::optional<std::uint64_t> since_ns_;  // on CLOCK_BOOTTIME; absent while discovery is off
  Worker surveyor_;
  Worker matcher_;  // apart, so that a storm of execs cannot keep a run from its settings
};

}  // namespace leakwatch
