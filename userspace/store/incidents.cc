#include "store/incidents.h"

#include <fmt/core.h>

#include <limits>

#include "codec/incident.h"
#include "codec/pressure.h"
#include "judge/incident/history_merger.h"
#include "judge/incident/privacy.h"
#include "model/text.h"
#include "store/stored_json.h"

namespace leakwatch {
namespace {

constexpr std::size_t kIncidentsSuggested = 5;
constexpr double kEndless = std::numeric_limits<double>::infinity();

Result<Incident> find_incident(const std::vector<Incident>& all, const std::string& id) {
  if (all.empty()) return fail("no incident has been recorded");
  if (id.empty()) return all.front();
  const auto fits = [&](const Incident& incident) { return incident.id.starts_with(id); };
  const auto matches = std::ranges::count_if(all, fits);
  if (matches == 1) return *std::ranges::find_if(all, fits);
  if (matches > 1) return fail(fmt::format("more than one incident's id starts with '{}'", printable(id)));

  std::string recent;
  for (std::size_t i = 0; i < std::min(all.size(), kIncidentsSuggested); ++i) recent += " " + all[i].id;
  return fail(fmt::format("there is no incident '{}'", printable(id)), "the latest are" + recent);
}

// Every piece is shifted by the incident's own epoch, so a step of the wall clock bends nothing. A
// piece that is damaged leaves a gap, and the rest is still told.
Result<HostHistory> recording_of(Database& database, const Incident& incident) {
  HistoryMerger merger;
  const auto take = [&](const Row& row) -> Result<> {
    const double epoch = row.real(1);
    if (auto piece = decode_stored<HostHistory>(row.text(0))) {
      merger.add(std::move(*piece), epoch, epoch + row.real(2), incident.ended_at.value_or(kEndless));
    }
    return {};
  };
  return database
      .run(
          "SELECT r.recording, i.epoch, i.first FROM incidents i JOIN recordings r USING (source)"
          " WHERE i.id = ? AND r.last >= i.first AND (i.last IS NULL OR r.first <= i.last) ORDER BY r.last",
          {incident.id}, take)
      .map([&] { return std::move(merger).finish(); });
}

}  // namespace

Result<std::vector<Incident>> list_incidents(Database& database, const Viewer& viewer) {
  std::vector<Incident> incidents;
  const auto take = [&](const Row& row) {
    return decode_stored<Incident>(row.text(0)).map([&](Incident incident) {
      if (auto seen = as_seen_by(std::move(incident), viewer)) incidents.push_back(std::move(*seen));
    });
  };
  return database.run("SELECT incident FROM incidents ORDER BY number DESC", {}, take).map([&] {
    return std::move(incidents);
  });
}

Result<IncidentRecord> load_incident(Database& database, const Viewer& viewer, const std::string& id) {
  auto incident =
      list_incidents(database, viewer).and_then([&](const auto& all) { return find_incident(all, id); });
  if (!incident) return fail(incident.error());
  return recording_of(database, *incident).map([&](HostHistory recording) {
    auto [holders, timeline, tests] = as_seen_by(std::move(recording), viewer);
    return IncidentRecord{std::move(*incident), std::move(holders), std::move(timeline), std::move(tests)};
  });
}

}  // namespace leakwatch
