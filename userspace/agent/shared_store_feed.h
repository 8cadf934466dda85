#pragma once

#include <map>

#include "agent/async_store.h"
#include "agent/server.h"
#include "engine/observer.h"
#include "engine/ports.h"
#include "shared_store/uploader.h"

namespace leakwatch {

// Hands each finished run to the shared store, and each incident as it begins and grows. Without a shared
// store it has no thread, and does nothing.
class SharedStoreFeed : public Observer {
 public:
  SharedStoreFeed(Server& server, Executor& executor, AsyncStore& store, const Clock& clock,
                  const HostSettings& settings);

  void on_settings_changed() override;
  void on_run_judged(const Report& report) override;

  // Call it once the local store has been given the incident, since its timeline is read from there.
  void note_incident(const Incident& incident);

  UploadStatus status() const;
  // It may be null. It can outlive the agent, to send what the agent's last jobs give it.
  const std::shared_ptr<Uploader>& uploader() const { return uploader_; }

 private:
  struct SentIncident {
    std::size_t events = 0;  // its alerts and victims
    Nanos at{};
    Nanos cost{};  // to the local store, which also has the black box to write
  };

  bool is_due(const Incident& incident, const SentIncident& sent) const;

  Executor& executor_;
  AsyncStore& store_;
  const Clock& clock_;
  const HostSettings& settings_;
  std::optional<StoreLocation> location_;
  std::shared_ptr<Uploader> uploader_;
  std::map<std::string, SentIncident> open_incidents_;
  int runs_being_packed_ = 0;
};

}  // namespace leakwatch
