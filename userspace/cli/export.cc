#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "codec/incident.h"
#include "codec/json.h"
#include "model/text.h"
#include "render/formats.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct ExportOptions {
  std::string incident;
  std::optional<Format> format;
  std::string output;
};

Format format_for_file(std::string_view path) {
  const std::string name = to_lower(path);
  if (name.ends_with(".html") || name.ends_with(".htm")) return Format::html;
  if (name.ends_with(".md")) return Format::markdown;
  return name.ends_with(".json") ? Format::json : Format::text;
}

Result<int> write_incident(const ExportOptions& options) {
  const Format format = options.format.value_or(format_for_file(options.output));
  auto content = ask_store("incident", {{"incident", options.incident}});
  if (format != Format::json) {
    content = content.and_then(decode_text<IncidentRecord>).and_then([&](const IncidentRecord& record) {
      return render_incident(record, format);
    });
  }
  return content.and_then([&](const std::string& text) { return deliver(options.output, text); });
}

}  // namespace

Command export_command(CLI::App& app) {
  auto options = std::make_shared<ExportOptions>();
  CLI::App& command = *app.add_subcommand("export", "Show one incident, with its timeline");
  command.add_option("incident", options->incident, "The incident's id, or its start; the latest by default")
      ->type_name("INCIDENT");
  add_choice<Format>(command, "--format", options->format,
                     {Format::text, Format::json, Format::html, Format::markdown, Format::perfetto},
                     "By default as the file's name ends (.html, .md, .json), else text");
  command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
  return {&command, [options] { return write_incident(*options); }};
}

}  // namespace leakwatch
