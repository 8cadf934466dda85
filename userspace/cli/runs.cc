#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/filter_flags.h"
#include "cli/output.h"
#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "render/phrases.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

struct RunsOptions {
  RunFilter filter;
  std::size_t limit = SIZE_MAX;
  bool json = false;
};

std::string table_of_runs(const std::vector<Run>& runs, const RunFilter& filter) {
  if (runs.empty() && filter != RunFilter{}) return "No run matches.\n";
  if (runs.empty()) return "No run has been recorded. Start one: leakwatch run -- COMMAND\n";
  constexpr std::string_view kRow = "{:<10}  {:<23}  {:<8}  {:>7}  {:>9}  {}\n";
  std::string table = fmt::format(kRow, "RUN", "BEGAN", "VERDICT", "TESTS", "PEAK", "COMMAND");
  for (const Run& run : runs) {
    table += fmt::format(kRow, printable(run.id), utc_date(run.started_at),
                         run.live ? "running" : name_of(run.verdict), format_count(run.test_count),
                         format_size(run.peak_bytes), printable(shorten(run.command, 60)));
  }
  return table;
}

Result<int> write_runs(const RunsOptions& options) {
  return ask_store("runs", {{"filter", options.filter}, {"limit", options.limit}})
      .and_then(decode_text<std::vector<Run>>)
      .and_then([&](const std::vector<Run>& runs) {
        return deliver("", options.json ? dump(runs, 1) + "\n" : table_of_runs(runs, options.filter));
      });
}

}  // namespace

Command runs_command(CLI::App& app) {
  auto options = std::make_shared<RunsOptions>();
  CLI::App& command = *app.add_subcommand("runs", "List runs, newest first");
  add_filter_flags(command, options->filter);
  add_limit_flag(command, options->limit, "Only this many of the newest runs");
  command.add_flag("--json", options->json, "As an array of run objects");
  return {&command, [options] { return write_runs(*options); }};
}

}  // namespace leakwatch
