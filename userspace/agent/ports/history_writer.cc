#include "agent/ports/history_writer.h"

#include <spdlog/spdlog.h>

namespace leakwatch {
namespace {

constexpr Nanos kPruneEvery = 10min;

}  // namespace

HistoryWriter::HistoryWriter(AsyncStore& store, SharedStoreFeed& shared_store, const Clock& clock,
                             Machine& machine, const HostSettings& settings, bool is_service)
    : store_(store),
      shared_store_(shared_store),
      clock_(clock),
      settings_(settings),
      recorder_{machine.boot_id(), machine.host_name(), machine.boot_id(), machine.agent_pid()} {
  if (!is_service) recorder_.source += "/" + machine.new_id();
  store.submit([recorder = recorder_](Database& database) { return recover_black_box(database, recorder); },
               [this](const Result<std::vector<Incident>>& down) { note_recovery(down); });
}

void HistoryWriter::note_recovery(const Result<std::vector<Incident>>& down) {
  if (!down) return spdlog::error("cannot complete the last boot's incidents: {}", down.error().message);
  for (const Incident& incident : *down) {
    spdlog::warn("the host went down without shutting down; see `leakwatch export {}`", incident.id);
    shared_store_.note_incident(incident);
  }
}

void HistoryWriter::save(HostHistory history, std::vector<StoredIncident> incidents, const HostMemory& host,
                         Then<Result<>> then) {
  has_saved_ = true;
  recorder_.total_bytes = host.sample.capacity_bytes;
  recorder_.swap_total_bytes = host.swap_total_bytes;
  store_.submit(
      [recorder = recorder_, clocks = read_clocks(), history = std::move(history), incidents](
          Database& database) { return save_black_box(database, recorder, clocks, history, incidents); },
      std::move(then));
  for (const StoredIncident& stored : incidents) shared_store_.note_incident(stored.incident);
  prune_when_due();
}

void HistoryWriter::prune_when_due() {
  if (clock_.now() < prune_at_) return;
  prune_at_ = clock_.now() + kPruneEvery;
  store_.submit([recorder = recorder_, clocks = read_clocks(), limits = settings_.store](
                    Database& database) { return prune_black_box(database, recorder, clocks, limits); },
                [](const Result<>& pruned) {
                  if (!pruned) spdlog::warn("the black box cannot be pruned: {}", pruned.error().message);
                });
}

void HistoryWriter::on_stop() {
  if (!has_saved_) return;
  store_.submit([recorder = recorder_](Database& database) { return sign_off(database, recorder); },
                [](const Result<>&) {});
}

}  // namespace leakwatch
