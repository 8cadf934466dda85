#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/filter_flags.h"
#include "cli/output.h"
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

std::string table_of_incidents(const std::vector<Incident>& incidents) {
  if (incidents.empty()) return "No incident has been recorded.\n";
  constexpr std::string_view kRow = "{:<10}  {:<23}  {:<9}  {:>7}  {:>6}  {}\n";
  std::string table = fmt::format(kRow, "INCIDENT", "BEGAN", "KIND", "LASTED", "KILLED", "CULPRIT");
  for (const Incident& incident : incidents) {
    table +=
        fmt::format(kRow, printable(incident.id), utc_date(incident.started_at), name_of(incident.kind),
                    incident.over_at() ? format_duration(*incident.over_at() - incident.started_at) : "open",
                    incident.victims.size(), first_culprit_of(incident));
  }
  return table;
}

struct IncidentsOptions {
  std::size_t limit = SIZE_MAX;
  bool json = false;
};

Result<int> write_incidents(const IncidentsOptions& options) {
  return ask_store("incidents", Json::object())
      .and_then(decode_text<std::vector<Incident>>)
      .and_then([&](std::vector<Incident> incidents) {
        incidents.resize(std::min(incidents.size(), options.limit));
        return deliver("", options.json ? dump(incidents, 1) + "\n" : table_of_incidents(incidents));
      });
}

}  // namespace

Command incidents_command(CLI::App& app) {
  auto options = std::make_shared<IncidentsOptions>();
  CLI::App& command = *app.add_subcommand("incidents", "List incidents, newest first");
  add_limit_flag(command, options->limit, "Only this many of the newest incidents");
  command.add_flag("--json", options->json, "As an array of incident objects");
  return {&command, [options] { return write_incidents(*options); }};
}

}  // namespace leakwatch
