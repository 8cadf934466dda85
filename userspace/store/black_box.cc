#include "store/black_box.h"

#include <fmt/core.h>

#include <csignal>

#include "codec/incident.h"
#include "codec/pressure.h"
#include "judge/incident/history_merger.h"
#include "judge/incident/privacy.h"
#include "store/stored_json.h"

namespace leakwatch {
namespace {

constexpr double kSecondsBeforeIncident = 30 * 60;
constexpr double kSecondsKept = 6 * 3600;
constexpr Bytes kStorePerBlackBox = 4;

constexpr const char* kUnclaimed =
    "NOT EXISTS (SELECT 1 FROM incidents i WHERE i.source = recordings.source"
    " AND recordings.last >= i.first AND (i.last IS NULL OR recordings.first <= i.last))";

Result<> save_incident(Database& database, const std::string& source, const StoredIncident& stored) {
  const auto& [incident, epoch] = stored;
  return database.run(
      "INSERT INTO incidents (id, source, epoch, first, last, incident) VALUES (?, ?, ?, ?, ?, ?)"
      " ON CONFLICT (id) DO UPDATE SET last = excluded.last, incident = excluded.incident",
      {incident.id, source, epoch, incident.started_at - epoch - kSecondsBeforeIncident,
       incident.ended_at ? SqlValue(*incident.ended_at - epoch) : nullptr, dump(incident)});
}

Result<> save_recording(Database& database, const std::string& source, ClockReading now,
                        const HostHistory& recording) {
  if (recording.timeline.empty() && recording.tests.empty()) return {};
  const std::string text = dump(recording);
  const double first = recording.timeline.empty() ? now.monotonic : recording.timeline.front().time;
  return database.run(
      "INSERT INTO recordings (source, epoch, first, last, bytes, recording) VALUES (?, ?, ?, ?, ?, ?)",
      {source, now.epoch, first, now.monotonic, std::ssize(text), text});
}

struct LostRecorder {
  Recorder recorder;
  ClockReading last_seen;
};

Result<std::vector<LostRecorder>> lost_recorders(Database& database, const Recorder& successor) {
  std::vector<LostRecorder> lost;
  const auto take = [&](const Row& row) -> Result<> {
    Recorder recorder{std::string(row.text(0)),         std::string(row.text(1)), std::string(row.text(2)),
                      static_cast<int>(row.integer(3)), row.integer(4),           row.integer(5)};
    const bool alive = recorder.boot_id == successor.boot_id && recorder.source != successor.source &&
                       (::kill(recorder.pid, 0) == 0 || errno == EPERM);
    if (!alive) lost.push_back({std::move(recorder), {row.real(6), row.real(7)}});
    return {};
  };
  return database
      .run("SELECT source, host, boot_id, pid, total_bytes, swap_total_bytes, seen, epoch FROM recorders", {},
           take)
      .map([&] { return std::move(lost); });
}

Result<std::vector<StoredIncident>> open_incidents(Database& database, const std::string& source) {
  std::vector<StoredIncident> open;
  const auto take = [&](const Row& row) {
    return decode_stored<Incident>(row.text(0)).map([&](Incident incident) {
      open.push_back({std::move(incident), row.real(1)});
    });
  };
  return database
      .run("SELECT incident, epoch FROM incidents WHERE source = ? AND last IS NULL ORDER BY number",
           {source}, take)
      .map([&] { return std::move(open); });
}

// A job's own agent may simply have been killed with the job, long before a clean reboot. So it
// speaks for its host only if it was recording trouble.
void mark_host_down(std::vector<StoredIncident>& open, const LostRecorder& lost, const std::string& new_id) {
  const auto& [recorder, seen] = lost;
  if (open.empty() && recorder.is_service()) {
    open.push_back({{.id = new_id,
                     .host = recorder.host,
                     .scope = kHostScope,
                     .started_at = seen.epoch + seen.monotonic,
                     .total_bytes = recorder.total_bytes,
                     .swap_total_bytes = recorder.swap_total_bytes},
                    seen.epoch});
  }
  if (open.empty()) return;
  const auto of_host =
      std::ranges::find_if(open, [](const auto& stored) { return stored.incident.scope == kHostScope; });
  Incident& down = (of_host == open.end() ? open.back() : *of_host).incident;
  down.kind = IncidentKind::host_down;
  down.calm_at.reset();
}

Result<> close_lost(Database& database, const LostRecorder& lost, const Recorder& successor,
                    std::vector<Incident>& down) {
  const Recorder& recorder = lost.recorder;
  auto open = open_incidents(database, recorder.source);
  const auto random = database.integer("SELECT random() & 0xffffffffff");
  if (!open || !random) return fail(open ? random.error() : open.error());
  // With another host's name, the store is a copy.
  if (recorder.boot_id != successor.boot_id && recorder.host == successor.host) {
    mark_host_down(*open, lost, fmt::format("{:010x}", *random));
  }
  for (StoredIncident& stored : *open) {
    stored.incident.ended_at = stored.epoch + lost.last_seen.monotonic;
    if (auto saved = save_incident(database, recorder.source, stored); !saved) return saved;
    if (stored.incident.kind == IncidentKind::host_down) down.push_back(stored.incident);
  }
  return sign_off(database, recorder);
}

// Ages within the recorder's own boot are taken on the monotonic clock, which cannot step.
Result<> drop_unclaimed(Database& database, const Recorder& recorder, ClockReading now, double older_than) {
  return database.run(
      fmt::format("DELETE FROM recordings WHERE iif(source = ?, ? - last, ? - epoch - last) > ? AND {}",
                  kUnclaimed),
      {recorder.source, now.monotonic, now.epoch + now.monotonic, older_than});
}

}  // namespace

Result<> save_black_box(Database& database, const Recorder& recorder, ClockReading now,
                        const HostHistory& recording, const std::vector<StoredIncident>& incidents) {
  return database.transaction([&] {
    auto saved = database.run("INSERT OR REPLACE INTO recorders VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                              {recorder.source, recorder.host, recorder.boot_id, std::int64_t{recorder.pid},
                               recorder.total_bytes, recorder.swap_total_bytes, now.monotonic, now.epoch});
    for (const StoredIncident& stored : incidents) {
      saved = saved.and_then([&] { return save_incident(database, recorder.source, stored); });
    }
    return saved.and_then([&] { return save_recording(database, recorder.source, now, recording); });
  });
}

Result<> sign_off(Database& database, const Recorder& recorder) {
  auto done = database.run("DELETE FROM recorders WHERE source = ?", {recorder.source});
  if (!done || recorder.is_service()) return done;
  return database.run(fmt::format("DELETE FROM recordings WHERE source = ? AND {}", kUnclaimed),
                      {recorder.source});
}

Result<std::vector<Incident>> recover_black_box(Database& database, const Recorder& successor) {
  std::vector<Incident> down;
  const auto recover = [&]() -> Result<> {
    const auto lost = lost_recorders(database, successor);
    if (!lost) return fail(lost.error());
    for (const LostRecorder& one : *lost) {
      if (auto closed = close_lost(database, one, successor, down); !closed) return closed;
    }
    return {};
  };
  return database.transaction(recover).map([&] { return std::move(down); });
}

Result<> prune_black_box(Database& database, const Recorder& recorder, ClockReading now,
                         const StoreSettings& limits) {
  const auto is_too_large = [&] {
    return database
               .integer(
                   "SELECT (SELECT total(bytes) FROM recordings) + (SELECT total(length(incident)) FROM "
                   "incidents)")
               .value_or(0) > limits.max_bytes / kStorePerBlackBox;
  };
  const auto has_spare_incident = [&] {
    return database.integer("SELECT count(*) FROM incidents WHERE last IS NOT NULL").value_or(0) > 1;
  };
  return database.transaction([&] {
    auto done = database
                    .run("DELETE FROM incidents WHERE epoch + last < ?",
                         {now.epoch + now.monotonic - limits.max_age_seconds})
                    .and_then([&] { return drop_unclaimed(database, recorder, now, kSecondsKept); });
    while (done && is_too_large()) {
      done = drop_unclaimed(database, recorder, now, kSecondsBeforeIncident);
      if (!done || !is_too_large() || !has_spare_incident()) break;
      done = database.run(
          "DELETE FROM incidents WHERE number = (SELECT min(number) FROM incidents WHERE last IS NOT NULL)");
    }
    return done;
  });
}

Result<HostHistory> load_host_history(Database& database, const Viewer& viewer, double from, double to) {
  HistoryMerger merger;
  const auto take = [&](const Row& row) {
    return decode_stored<HostHistory>(row.text(0)).map([&](HostHistory piece) {
      merger.add(std::move(piece), row.real(1), from, to);
    });
  };
  return database
      .run(
          "SELECT recording, epoch FROM recordings WHERE epoch + last >= ? AND epoch + first <= ?"
          " AND instr(source, '/') = 0 ORDER BY number",
          {from, to}, take)
      .map([&] { return as_seen_by(std::move(merger).finish(), viewer); });
}

}  // namespace leakwatch
