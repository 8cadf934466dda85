#pragma once

#include "agent/executor.h"
#include "engine/observer.h"
#include "engine/ports.h"
#include "notify/notifier.h"

namespace leakwatch {

// Sends alerts to the sinks that the settings name now.
class AlertDelivery : public AlertOutput, public Observer {
 public:
  AlertDelivery(Executor& executor, const HostSettings& settings);

  void post(const Notice& notice) override;
  void refresh(const Notice& notice) override;

  void on_settings_changed() override;
  void on_stop() override;

 private:
  Executor& executor_;
  const HostSettings& settings_;
  AlertSettings sinks_;
  std::shared_ptr<Notifier> notifier_;
  std::map<std::string, Notice> open_;  // by id; new sinks are told of these
};

}  // namespace leakwatch
