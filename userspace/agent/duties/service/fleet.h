#pragma once

#include "agent/agent.h"
#include "notify/metrics.h"
#include "notify/span_exporter.h"

namespace leakwatch {

// Tells a fleet's monitoring what this host has seen: metrics to scrape, and runs as spans.
class Fleet : public Duty {
 public:
  explicit Fleet(Agent& agent) : agent_(agent), closer_(agent.loop, "fleet") {}

  void on_start() override { on_settings_changed(); }
  void on_event(const Event& event, WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_judged(const Report& report) override;
  void on_settings_changed() override;

 private:
  void move_endpoint(const std::string& address);
  void publish();

  Agent& agent_;
  FleetSettings applied_;
  Metrics metrics_;
  Nanos next_at_{};
  std::shared_ptr<MetricsEndpoint> endpoint_;
  std::shared_ptr<SpanExporter> exporter_;
  Worker closer_;  // ending either of those waits for its threads
};

}  // namespace leakwatch
