#pragma once

#include <memory>
#include <vector>

#include "model/host_settings.h"
#include "notify/alert_sender.h"

namespace leakwatch {

// Sends notices to every sink that the settings name. Only drain() waits.
class Notifier {
 public:
  Notifier(const AlertSettings& settings, const DeliveryReport& report, RetryPolicy policy = {});

  bool has_sinks() const { return !senders_.empty(); }
  void post(const Notice& notice);
  void refresh(const Notice& notice);

  // Whether every delivery came to an end in time.
  bool drain(Nanos patience);

 private:
  std::vector<std::unique_ptr<AlertSender>> senders_;
};

}  // namespace leakwatch
