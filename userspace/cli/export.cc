#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/find_report.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "codec/incident.h"
#include "codec/json.h"
#include "render/formats.h"
#include "render/phrases.h"
#include "render/read_report.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct ExportOptions {
  std::string incident;
  std::optional<Format> format;
  std::string output;
  bool shared = false;
};

Result<IncidentRecord> shared_incident(const std::string& id) {
  auto record = read_shared_store([&](SharedStoreReader& reader) { return reader.incident(id); });
  if (record && !record->incident.ended_at && !record->timeline.empty()) {
    print_notice(fmt::format(
        "{} last told of this incident at {}, when it was still open; the host may have gone down",
        record->incident.host, utc_date(record->timeline.back().time)));
  }
  return record;
}

Result<int> write_incident(const ExportOptions& options) {
  const Format format = options.format.value_or(format_for_file(options.output));
  const auto render = [&](const IncidentRecord& record) { return render_incident(record, format); };
  const auto stored = [&] { return ask_store("incident", {{"incident", options.incident}}); };
  const auto content = names_a_file(options.incident) ? read_incident(options.incident).and_then(render)
                       : options.shared               ? shared_incident(options.incident).and_then(render)
                       : format == Format::json
                           ? stored()
                           : stored().and_then(decode_text<IncidentRecord>).and_then(render);
  return content.and_then([&](const std::string& text) { return deliver(options.output, text); });
}

}  // namespace

Command export_command(CLI::App& app) {
  auto options = std::make_shared<ExportOptions>();
  CLI::App& command = *app.add_subcommand("export", "Show one incident, with its timeline");
  command
      .add_option("incident", options->incident,
                  "The incident's id or its start, or a JSON export; the latest by default")
      ->type_name("INCIDENT");
  add_choice<Format>(command, "--format", options->format,
                     {Format::text, Format::json, Format::html, Format::markdown, Format::perfetto},
                     "By default as the file's name ends (.html, .md, .json), else text");
  command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
  add_shared_flag(command, options->shared);
  return {&command, [options] { return write_incident(*options); }};
}

}  // namespace leakwatch
