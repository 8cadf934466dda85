#pragma once

#include "engine/pressure/alerts.h"
#include "engine/run_table.h"
#include "judge/pressure/disks.h"
#include "judge/pressure/episode.h"
#include "model/host_settings.h"

namespace leakwatch {

// Warns before runs fill a disk that they write to.
class DiskAlerts : public Observer {
 public:
  DiskAlerts(const RunTable& runs, Alerts& alerts, const HostSettings& settings)
      : runs_(runs), alerts_(alerts), settings_(settings) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  void on_run_ending(const WatchedRun& run) override;

 private:
  struct Disk {
    std::string name;
    DiskForecast forecast;
    Episode episode;
    std::map<RunKey, std::vector<DiskShare>> writers;
  };

  Notice notice_of(const Disk& disk, const DiskUsage& usage, const DiskOutlook& outlook,
                   const WatchedRun& sampler) const;

  const RunTable& runs_;
  Alerts& alerts_;
  const HostSettings& settings_;
  std::map<std::uint32_t, Disk> disks_;  // by device
};

}  // namespace leakwatch
