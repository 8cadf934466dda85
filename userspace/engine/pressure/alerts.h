#pragma once

#include "engine/observer.h"
#include "engine/ports.h"

namespace leakwatch {

// The alerts that are open. Each change goes to the log, to the jobs that it concerns and to the operator.
class Alerts : public Observer {
 public:
  using Runs = std::vector<const WatchedRun*>;

  Alerts(AlertOutput& output, JobOutput& job_output, const Clock& clock, Machine& machine)
      : output_(output), job_output_(job_output), clock_(clock), machine_(machine) {}

  void on_stop() override;

  // A live view shows each through as_seen_by().
  std::vector<Notice> active() const;

  // `key` names the trouble. Its first notice opens an episode, and gives that its id and start.
  void announce(const std::string& key, Notice notice, const Runs& concerned);
  // Brings an open alert up to date, and tells nobody.
  void refresh(const std::string& key, Notice notice);
  void resolve(const std::string& key, const std::string& message, const Runs& concerned);

 private:
  const Notice& keep(const std::string& key, Notice notice);
  void say(const Notice& notice, const Runs& concerned);

  AlertOutput& output_;
  JobOutput& job_output_;
  const Clock& clock_;
  Machine& machine_;
  std::map<std::string, Notice> open_;
};

}  // namespace leakwatch
