#pragma once

#include <list>

#include "engine/incidents/black_box.h"
#include "judge/incident/open_incident.h"

namespace leakwatch {

// Opens an incident at an alert, a guard or a kill for memory, and keeps it up to date until it is over.
class Incidents : public Observer {
 public:
  Incidents(const RunTable& runs, MemoryWatch& memory, BlackBox& black_box, HostReader& reader,
            const Clock& clock, Machine& machine)
      : runs_(runs),
        memory_(memory),
        black_box_(black_box),
        reader_(reader),
        clock_(clock),
        machine_(machine) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_ending(const WatchedRun& run) override { stopped_.erase(run.key()); }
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

  // The host as it was at a kill. By the time that the victim's cgroups are read, its memory is gone.
  struct KillScene {
    Nanos time{};
    MemoryKill kill;
    Holding victim;
    Holding actor;
    HolderLedger holders;
    MemoryScopes scopes;
    std::map<RunKey, std::string> run_ids;
  };

  Case* find_case(const std::optional<std::string>& scope, const std::optional<std::string>& run);
  Case* find_case_by_id(const std::string& id);
  Case& open_case(const ScopeStatus& status, Nanos now);
  void close(Case& of, Nanos now);

  void note_guard(const WatchedRun& run, const Finding& reason);
  void locate_kill(Nanos time, const MemoryKill& kill);
  void note_kill(const KillScene& scene, const std::vector<CgroupAtKill>& above);

  void name_growth(const std::string& incident, const Party& suspect);
  void read_handles(Case& of, Nanos now);

  const RunTable& runs_;
  MemoryWatch& memory_;
  BlackBox& black_box_;
  HostReader& reader_;
  const Clock& clock_;
  Machine& machine_;
  std::list<Case> cases_;
  std::set<RunKey> stopped_;                  // open runs whose guard has been noted
  std::map<int, KillScene> kills_to_locate_;  // by the victim's pid
};

}  // namespace leakwatch
