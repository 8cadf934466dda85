#pragma once

#include <map>
#include <string>

#include "judge/pressure/suspects.h"

namespace leakwatch {

// An incident while it lasts: it gathers alerts, kills and guards, and weighs who is to blame.
class OpenIncident {
 public:
  // `lead_up` is how long the growth that led to it had been going on.
  OpenIncident(Incident incident, Nanos now, Nanos lead_up);

  const Incident& incident() const { return incident_; }

  // The time over which growth counts toward blame.
  Nanos blame_window(Nanos now) const { return now - growing_since_; }

  // Call it while the trouble is on, with the holdings of its scope. Each holder is judged at its
  // worst, so a culprit stays one after it is killed.
  void weigh(Nanos now, const std::vector<Holding>& holdings);

  void note_alert(Nanos now, Alert alert);
  void note_kill(Nanos now, Party victim, std::optional<Party> trigger);
  void note_guard(Nanos now, const Holding& culprit, std::optional<Party> victim);
  void note_handles(const std::string& key, std::vector<HandleGroup> handles);
  void note_stacks(std::vector<Stack> stacks);
  // Its scopes have room again. Any new trouble takes that back.
  void note_calm(Nanos now, bool alert_is_open);

  bool blames_run(const std::string& run) const;
  std::vector<Holding> culprits() const;

  // Whether it has been quiet long enough to show the recovery, or has gone on too long to be one incident.
  bool is_over(Nanos now, bool alert_is_open) const;

 private:
  struct Accused {
    Party party;
    Bytes weight = 0;
    bool proven = false;  // a guard stopped it
  };

  void note_trouble(Nanos now);
  void accuse(const Holding& holding, bool proven);
  void rank();

  Incident incident_;
  std::map<std::string, Accused> accused_;
  std::vector<std::string> ranked_;  // the keys of incident_.culprits
  Nanos opened_at_;
  Nanos growing_since_;
  Nanos troubled_at_;
};

}  // namespace leakwatch
