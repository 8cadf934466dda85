#pragma once

#include "agent/duties/pressure/alerts.h"
#include "agent/duties/pressure/incidents.h"
#include "judge/pressure/episode.h"

namespace leakwatch {

// Turns each scope's forecast into one alert for each episode, which names who is behind it.
class MemoryAlerts : public Duty {
 public:
  MemoryAlerts(Agent& agent, MemoryWatch& memory, Incidents& incidents, Alerts& alerts);

  void on_tick(Nanos now) override;

 private:
  struct ScopeAlarm {
    Episode episode;
    Nanos refreshed_at{};
    Nanos troubled_at{};
    Nanos may_stop_at{};
  };

  void follow(const std::string& scope, ScopeAlarm& alarm, Nanos now);
  Notice notice_of(const ScopeStatus& status, AlertLevel level, const Blame& blame) const;
  void stop_culprit(const Blame& blame, const Notice& notice, ScopeAlarm& alarm, Nanos now);
  WatchedRun* find_run(const std::optional<std::string>& id) const;

  Agent& agent_;
  MemoryWatch& memory_;
  Incidents& incidents_;
  Alerts& alerts_;
  std::map<std::string, ScopeAlarm> alarms_;  // by scope, for those that have had trouble
};

}  // namespace leakwatch
