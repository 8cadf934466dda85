#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/filter_flags.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "codec/incident.h"
#include "codec/json.h"
#include "model/text.h"
#include "render/phrases.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

std::string first_culprit_of(const Incident& incident) {
  if (incident.culprits.empty()) return "-";
  const Party& first = incident.culprits.front();
  const std::string name = printable(shorten(first.test.value_or(first.command), 70));
  return incident.culprits.size() == 1 ? name
                                       : fmt::format("{} and {} more", name, incident.culprits.size() - 1);
}

std::string table_of_incidents(const std::vector<Incident>& incidents, bool with_hosts) {
  if (incidents.empty()) return "No incident has been recorded.\n";
  constexpr std::string_view kRow = "{:<10}  {:<23}  {:<9}  {:>7}  {:>6}  {}{}\n";
  const auto host = [&](std::string_view name) {
    return with_hosts ? fmt::format("{:<20}  ", printable(shorten(name, 20))) : "";
  };
  std::string table =
      fmt::format(kRow, "INCIDENT", "BEGAN", "KIND", "LASTED", "KILLED", host("HOST"), "CULPRIT");
  for (const Incident& incident : incidents) {
    table +=
        fmt::format(kRow, printable(incident.id), utc_date(incident.started_at), name_of(incident.kind),
                    incident.over_at() ? format_duration(*incident.over_at() - incident.started_at) : "open",
                    incident.victims.size(), host(incident.host), first_culprit_of(incident));
  }
  return table;
}

struct IncidentsOptions {
  std::size_t limit = SIZE_MAX;
  bool json = false;
  bool shared = false;
};

Result<int> write_incidents(const IncidentsOptions& options) {
  const std::size_t limit = rows_wanted(options.limit, options.shared && !options.json);
  auto incidents = options.shared
                       ? read_shared_store([&](SharedStoreReader& reader) { return reader.incidents(limit); })
                       : ask_store("incidents", Json::object()).and_then(decode_text<std::vector<Incident>>);
  if (!incidents) return fail(incidents.error());
  incidents->resize(std::min(incidents->size(), limit));
  if (options.json) return deliver("", dump(*incidents, 1) + "\n");
  return deliver("", table_of_incidents(*incidents, options.shared) +
                         line_on_more_rows(incidents->size(), limit, options.limit));
}

}  // namespace

Command incidents_command(CLI::App& app) {
  auto options = std::make_shared<IncidentsOptions>();
  CLI::App& command = *app.add_subcommand("incidents", "List incidents, newest first");
  add_limit_flag(command, options->limit, "Only this many of the newest incidents");
  command.add_flag("--json", options->json, "As an array of incident objects");
  add_shared_flag(command, options->shared);
  return {&command, [options] { return write_incidents(*options); }};
}

}  // namespace leakwatch
