#include "cli/commands.h"
#include "cli/find_report.h"
#include "cli/options.h"
#include "cli/output.h"
#include "codec/json.h"
#include "render/describe.h"
#include "render/formats.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct ReportOptions {
  std::string run;
  std::optional<Format> format;
  std::string output;
  bool all = false;
};

Result<int> write_report(const ReportOptions& options) {
  const Format format = options.format.value_or(format_for_file(options.output));
  const bool in_full = options.all && (format == Format::text || format == Format::markdown);
  const auto render = [&](const Report& report) -> Result<std::string> {
    if (!in_full) return render_report(report, format);
    const Document document = describe_report(report, Medium::full);
    return format == Format::text ? as_text(document) : as_markdown(document, SIZE_MAX / 2);
  };
  const auto content = in_full || names_a_file(options.run)
                           ? find_report(options.run).and_then(render)
                           : ask_store("report", {{"run", options.run}, {"format", format}});
  return content.and_then([&](const std::string& text) { return deliver(options.output, text); });
}

}  // namespace

Command report_command(CLI::App& app) {
  auto options = std::make_shared<ReportOptions>();
  CLI::App& command = *app.add_subcommand("report", "Show one run");
  command
      .add_option("run", options->run, "The run's id or its start, or a JSON report; the latest by default")
      ->type_name("RUN");
  add_choice<Format>(command, "--format", options->format,
                     {Format::text, Format::json, Format::html, Format::markdown, Format::junit,
                      Format::perfetto, Format::pprof},
                     "By default the one that the file's name suggests, or text");
  command.add_flag("--all", options->all, "In text or Markdown, list every finding, test, stack and frame");
  command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
  return {&command, [options] { return write_report(*options); }};
}

}  // namespace leakwatch
