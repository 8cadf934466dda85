#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "codec/json.h"
#include "render/formats.h"
#include "render/read_report.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct ReportOptions {
  std::string run;
  Format format = Format::text;
  std::string output;
};

Result<int> write_report(const ReportOptions& options) {
  auto content = ask_store("report", {{"run", options.run}});
  if (options.format != Format::json) {
    content = content.and_then(parse_report).and_then([&](const Report& report) {
      return render_report(report, options.format);
    });
  }
  return content.and_then([&](const std::string& text) { return deliver(options.output, text); });
}

}  // namespace

Command report_command(CLI::App& app) {
  auto options = std::make_shared<ReportOptions>();
  CLI::App& command = *app.add_subcommand("report", "Show one run");
  command.add_option("run", options->run, "The run's id, or its start; the latest by default")
      ->type_name("RUN");
  add_choice<Format>(command, "--format", options->format,
                     {Format::text, Format::json, Format::html, Format::markdown, Format::junit,
                      Format::perfetto, Format::pprof},
                     "text by default");
  command.add_option("-o,--output", options->output, "Write to this file")->type_name("FILE");
  return {&command, [options] { return write_report(*options); }};
}

}  // namespace leakwatch
