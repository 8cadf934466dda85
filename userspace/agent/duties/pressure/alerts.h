#pragma once

#include <map>
#include <memory>

#include "agent/agent.h"
#include "notify/notifier.h"

namespace leakwatch {

// Says each alert to the log, to the jobs that it concerns and to the operator's sinks.
class Alerts : public Duty {
 public:
  explicit Alerts(Agent& agent);

  void on_settings_changed() override;
  void on_stop() override;

  // The alerts that are open. A live view shows each through as_seen_by().
  std::vector<Notice> active() const;

  // `key` names the trouble. Its first notice opens an episode, and gives that its id and start.
  void announce(const std::string& key, Notice notice, const std::vector<WatchedRun*>& audience);

  // Brings an open alert up to date, and tells nobody.
  void refresh(const std::string& key, Notice notice);

  void resolve(const std::string& key, const std::string& message, const std::vector<WatchedRun*>& audience);

 private:
  const Notice& keep(const std::string& key, Notice notice);
  void say(const Notice& notice, const std::vector<WatchedRun*>& audience);

  Agent& agent_;
  AlertSettings sinks_;
  std::shared_ptr<Notifier> notifier_;
  std::map<std::string, Notice> open_;
  std::optional<Worker> retirement_;  // where a notifier of earlier settings finishes its deliveries
};

}  // namespace leakwatch
