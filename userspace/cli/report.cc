#include "cli/commands.h"
#include "cli/find_report.h"
#include "cli/output.h"
#include "cli/report_flags.h"
#include "cli/shared_store_access.h"
#include "codec/json.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct ReportOptions {
  std::string run;
  ReportOutput output;
  bool shared = false;
};

Result<int> write_report(const ReportOptions& options) {
  const ReportOutput& output = options.output;
  if (output.all || options.shared || names_a_file(options.run))
    return find_report(options.run, options.shared).and_then([&](const Report& report) {
      return output.write(report);
    });
  return ask_store("report", {{"run", options.run}, {"format", output.chosen_format()}})
      .and_then([&](const std::string& text) { return deliver(output.path, text); });
}

}  // namespace

Command report_command(CLI::App& app) {
  auto options = std::make_shared<ReportOptions>();
  CLI::App& command = *app.add_subcommand("report", "Show one run");
  command
      .add_option("run", options->run, "The run's id or its start, or a JSON report; the latest by default")
      ->type_name("RUN");
  add_report_flags(command, options->output);
  add_shared_flag(command, options->shared);
  return {&command, [options] { return write_report(*options); }};
}

}  // namespace leakwatch
