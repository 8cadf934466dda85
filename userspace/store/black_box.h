#pragma once

#include <string>
#include <vector>

#include "model/host_history.h"
#include "model/host_settings.h"
#include "store/store.h"

// The black box is a row of recordings, timed on the monotonic clock of their boot. An incident
// holds no timeline of its own: it keeps the recordings of its span from being pruned.
namespace leakwatch {

// An agent that records. It stays in the store until it signs off, so one that is found there after
// a boot went down with its host.
struct Recorder {
  std::string source;  // the service's is the boot's id, so that it carries on where it left off
  std::string host;
  std::string boot_id;
  int pid = 0;
  Bytes total_bytes = 0;
  Bytes swap_total_bytes = 0;

  bool is_service() const { return source == boot_id; }
};

// The monotonic clock, in seconds, and what to add to it for Unix time.
struct ClockReading {
  double monotonic = 0;
  double epoch = 0;
};

// In one transaction, which is on the disk when this returns.
Result<> save_black_box(Database& database, const Recorder& recorder, ClockReading now,
                        const HostHistory& recording, const std::vector<StoredIncident>& incidents);

Result<> sign_off(Database& database, const Recorder& recorder);

// Ends the incidents of recorders that never signed off. Returns those of kind host_down.
Result<std::vector<Incident>> recover_black_box(Database& database, const Recorder& successor);

// Keeps six hours, and the spans of incidents, within a quarter of the store's size.
Result<> prune_black_box(Database& database, const Recorder& recorder, ClockReading now,
                         const StoreSettings& limits);

// What the service recorded between two Unix times.
Result<HostHistory> load_host_history(Database& database, const Viewer& viewer, double from, double to);

}  // namespace leakwatch
