#include <fmt/core.h>

#include "cli/commands.h"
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
                    incident.ended_at ? format_duration(*incident.ended_at - incident.started_at) : "open",
                    incident.victims.size(), first_culprit_of(incident));
  }
  return table;
}

Result<int> write_incidents(bool json) {
  return ask_store("incidents", Json::object())
      .and_then(decode_text<std::vector<Incident>>)
      .and_then([&](const std::vector<Incident>& incidents) {
        return deliver("", json ? dump(incidents, 1) + "\n" : table_of_incidents(incidents));
      });
}

}  // namespace

Command incidents_command(CLI::App& app) {
  auto json = std::make_shared<bool>(false);
  CLI::App& command = *app.add_subcommand("incidents", "List incidents, newest first");
  command.add_flag("--json", *json, "As an array of incident objects");
  return {&command, [json] { return write_incidents(*json); }};
}

}  // namespace leakwatch
