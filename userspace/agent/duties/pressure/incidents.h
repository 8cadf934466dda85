#pragma once

#include <list>

#include "agent/duties/pressure/black_box.h"
#include "judge/incident/open_incident.h"

namespace leakwatch {

// Opens an incident at an alert, a guard or a kill for memory, and keeps it up to date until it is over.
class Incidents : public Duty {
 public:
  Incidents(Agent& agent, MemoryWatch& memory, BlackBox& black_box);

  void on_event(const Event& event, WatchedRun* run) override;
  void on_tick(Nanos now) override;
  Epilogue on_run_ending(WatchedRun& run) override;
  void on_run_judged(const Report& report) override;
  void on_stop() override;

  // Returns the incident's id. It stays open until the alert is resolved.
  std::string note_alert(const ScopeStatus& status, const Notice& notice,
                         const std::optional<std::string>& run);
  void note_resolved(const std::string& scope);

 private:
  struct Case {
    OpenIncident open;
    double epoch = 0;
    std::set<std::string> alerting_scopes;
    std::set<std::string> stopped_runs;
    bool only_guards = false;  // then it is about its runs, not about its scope
    Nanos handles_due{};
  };

  Case* find_case(const std::optional<std::string>& scope, const std::optional<std::string>& run);
  Case& open_case(const ScopeStatus& status, Nanos now);
  void name_growth(const std::string& incident, const Party& suspect);
  void check_for_guard(const WatchedRun& run);
  void note_guard(const WatchedRun& run, const Finding& reason);
  void note_kill(Nanos time, const MemoryKill& kill);
  void read_handles(Case& of, Nanos now);
  void close(Case& of, Nanos now);

  Agent& agent_;
  MemoryWatch& memory_;
  BlackBox& black_box_;
  std::list<Case> cases_;
  std::set<RunKey> stopped_;  // open runs whose guard has been noted
  Worker reader_;
};

}  // namespace leakwatch
