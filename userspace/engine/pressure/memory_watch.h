#pragma once

#include "engine/census.h"
#include "engine/pressure/holder_ledger.h"
#include "engine/pressure/memory_scopes.h"
#include "engine/run_table.h"

namespace leakwatch {

// Keeps the forecasts and the holders of memory up to date. It only looks; the observers after it act on
// the same sample.
class MemoryWatch : public Observer {
 public:
  MemoryWatch(const RunTable& runs, Census& census, const ContainerWatch& containers, HostReader& reader)
      : runs_(runs), census_(census), containers_(containers), reader_(reader) {}

  void on_event(const Event& event, const WatchedRun* run) override;
  bool is_busy() const override { return scopes_.is_restless(); }

  const MemoryScopes& scopes() const { return scopes_; }
  const HolderLedger& holders() const { return holders_; }
  const ContainerWatch& containers() const { return containers_; }
  // What runs have in tmpfs and System V segments, by test.
  const std::vector<Party>& shared_memory() const { return shared_memory_; }

  std::vector<const WatchedRun*> runs_in(const std::string& scope) const;
  // Everyone in the scope, with their growth over the window.
  std::vector<Holding> holdings_in(const std::string& scope, Nanos window) const;

  // These bring the holders up to this moment, for a decision that cannot wait for their next reading.
  void observe_runs(Nanos now);
  void observe_everyone(Nanos now);

 private:
  void observe_when_due(Nanos now);
  void observe_processes(Nanos now, Nanos max_census_age);

  const RunTable& runs_;
  Census& census_;
  const ContainerWatch& containers_;
  HostReader& reader_;
  MemoryScopes scopes_;
  HolderLedger holders_;
  std::vector<Party> shared_memory_;
  Nanos runs_observed_at_{};
  Nanos processes_observed_at_{};
  Bytes held_when_observed_ = 0;
};

}  // namespace leakwatch
