#pragma once

#include "engine/guards/run_stopper.h"
#include "engine/incidents/incidents.h"
#include "engine/pressure/alerts.h"
#include "judge/pressure/episode.h"

namespace leakwatch {

// Turns each scope's forecast into one alert for each episode, which names who is behind it.
class MemoryAlerts : public Observer {
 public:
  MemoryAlerts(const RunTable& runs, MemoryWatch& memory, Incidents& incidents, Alerts& alerts,
               RunStopper& stopper, const Machine& machine, const HostSettings& settings)
      : runs_(runs),
        memory_(memory),
        incidents_(incidents),
        alerts_(alerts),
        stopper_(stopper),
        machine_(machine),
        settings_(settings) {}

  void on_event(const Event& event, const WatchedRun* run) override;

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

  const RunTable& runs_;
  MemoryWatch& memory_;
  Incidents& incidents_;
  Alerts& alerts_;
  RunStopper& stopper_;
  const Machine& machine_;
  const HostSettings& settings_;
  std::map<std::string, ScopeAlarm> alarms_;  // by scope, for those that have had trouble
};

}  // namespace leakwatch
