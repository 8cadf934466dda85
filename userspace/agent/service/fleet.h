#pragma once

#include "agent/service/housekeeping.h"
#include "agent/service/supervision.h"
#include "agent/shared_store_feed.h"
#include "engine/pressure/memory_scopes.h"
#include "model/source.h"
#include "notify/metrics.h"
#include "notify/span_exporter.h"

namespace leakwatch {

// Tells a fleet's monitoring what this host has seen: metrics to scrape, and runs as spans.
class Fleet : public Observer {
 public:
  Fleet(const RunTable& runs, const MemoryScopes& scopes, const ProcessTracker& tracker,
        const AsyncStore& store, const SharedStoreFeed& shared_store, const Housekeeping& housekeeping,
        const Supervision& supervision, Executor& executor, const HostSettings& settings)
      : runs_(runs),
        scopes_(scopes),
        tracker_(tracker),
        store_(store),
        shared_store_(shared_store),
        housekeeping_(housekeeping),
        supervision_(supervision),
        executor_(executor),
        settings_(settings) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_tick(Nanos now) override;
  void on_run_judged(const Report& report) override;
  void on_settings_changed() override;

 private:
  void move_endpoint(const std::string& address);
  void publish();

  const RunTable& runs_;
  const MemoryScopes& scopes_;
  const ProcessTracker& tracker_;
  const AsyncStore& store_;
  const SharedStoreFeed& shared_store_;
  const Housekeeping& housekeeping_;
  const Supervision& supervision_;
  Executor& executor_;
  const HostSettings& settings_;

  FleetSettings applied_;
  Metrics metrics_;
  Nanos next_at_{};
  // Ending either of these waits for its threads, so that is done on the executor.
  std::shared_ptr<MetricsEndpoint> endpoint_;
  std::shared_ptr<SpanExporter> exporter_;
};

}  // namespace leakwatch
