#pragma once

#include "engine/live/meters.h"
#include "engine/pressure/alerts.h"
#include "engine/pressure/memory_watch.h"

namespace leakwatch {

// The host as `leakwatch top` shows it. Rates come from one reading to the next, so this exists only while
// somebody watches.
class LiveReadings {
 public:
  static constexpr int kReadingsForARate = 2;

  LiveReadings(const RunTable& runs, Census& census, const ContainerWatch& containers,
               const MemoryScopes& scopes, const Alerts& alerts, const Clock& clock, const Machine& machine)
      : runs_(runs),
        census_(census),
        containers_(containers),
        scopes_(scopes),
        alerts_(alerts),
        clock_(clock),
        machine_(machine) {}

  void read_when_due(Nanos now);
  int count() const { return count_; }

  // The last reading, as far as the viewer may see it. Its detail lacks the handles.
  LiveSnapshot snapshot(const Viewer& viewer, const LiveRequest& request);

 private:
  HostNow describe_host() const;
  std::vector<ProcessNow> processes_outside(const Viewer& viewer);

  const RunTable& runs_;
  Census& census_;
  const ContainerWatch& containers_;
  const MemoryScopes& scopes_;
  const Alerts& alerts_;
  const Clock& clock_;
  const Machine& machine_;

  Nanos read_at_{};
  int count_ = 0;
  RowTrends trends_;
  ProcessMeters meters_;
  Trend used_bytes_;
  Trend outside_bytes_;
  LiveSnapshot latest_;
};

}  // namespace leakwatch
