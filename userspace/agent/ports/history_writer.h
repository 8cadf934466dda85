#pragma once

#include "agent/async_store.h"
#include "agent/shared_store_feed.h"
#include "engine/observer.h"
#include "engine/ports.h"
#include "store/black_box.h"

namespace leakwatch {

// Writes the black box to the store, and keeps it to its size.
class HistoryWriter : public HistoryStore, public Observer {
 public:
  HistoryWriter(AsyncStore& store, SharedStoreFeed& shared_store, const Clock& clock, Machine& machine,
                const HostSettings& settings, bool is_service);

  void save(HostHistory history, std::vector<StoredIncident> incidents, const HostMemory& host,
            Then<Result<>> then) override;
  void on_stop() override;

 private:
  ClockReading read_clocks() const { return {to_seconds(clock_.now()), clock_.epoch()}; }
  void note_recovery(const Result<std::vector<Incident>>& down);
  void prune_when_due();

  AsyncStore& store_;
  SharedStoreFeed& shared_store_;
  const Clock& clock_;
  const HostSettings& settings_;
  Recorder recorder_;
  Nanos prune_at_{};
  bool has_saved_ = false;
};

}  // namespace leakwatch
