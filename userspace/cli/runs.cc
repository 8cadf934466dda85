#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/filter_flags.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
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
  bool shared = false;
};

// One host's runs need not say where they come from.
std::string origin_columns(std::string_view host, std::string_view repository, std::string_view branch,
                           std::string_view commit) {
  return fmt::format("{:<16}  {:<20}  {:<16}  {:<7}  ", printable(shorten(host, 16)),
                     printable(shorten(repository, 20)), printable(shorten(branch, 16)),
                     printable(commit.substr(0, 7)));
}

std::string table_of_runs(const std::vector<Run>& runs, const RunsOptions& options) {
  if (runs.empty() && options.filter != RunFilter{}) return "No run matches.\n";
  if (runs.empty()) return "No run has been recorded. Start one: leakwatch run -- COMMAND\n";
  constexpr std::string_view kRow = "{:<10}  {:<23}  {:<8}  {:>7}  {:>9}  {}{}\n";
  std::string table =
      fmt::format(kRow, "RUN", "BEGAN", "VERDICT", "TESTS", "PEAK",
                  options.shared ? origin_columns("HOST", "REPOSITORY", "BRANCH", "COMMIT") : "", "COMMAND");
  for (const Run& run : runs) {
    const std::string host = run.shards.empty() ? run.host : count_of(std::ssize(run.shards), "shard");
    table += fmt::format(
        kRow, printable(run.id), utc_date(run.started_at), run.live ? "running" : name_of(run.verdict),
        format_count(run.test_count), format_size(run.peak_bytes),
        options.shared ? origin_columns(host, run.job.repository, run.job.branch, run.job.commit) : "",
        printable(shorten(run.command, options.shared ? 40 : 60)));
  }
  return table;
}

Result<int> write_runs(const RunsOptions& options) {
  const std::size_t limit = rows_wanted(options.limit, options.shared && !options.json);
  const auto runs =
      options.shared
          ? read_shared_store([&](SharedStoreReader& reader) { return reader.runs(options.filter, limit); })
          : ask_store("runs", {{"filter", options.filter}, {"limit", limit}})
                .and_then(decode_text<std::vector<Run>>);
  if (!runs) return fail(runs.error());
  if (options.json) return deliver("", dump(*runs, 1) + "\n");
  return deliver("", table_of_runs(*runs, options) + line_on_more_rows(runs->size(), limit, options.limit));
}

}  // namespace

Command runs_command(CLI::App& app) {
  auto options = std::make_shared<RunsOptions>();
  CLI::App& command = *app.add_subcommand("runs", "List runs, newest first");
  add_filter_flags(command, options->filter);
  add_limit_flag(command, options->limit, "Only this many of the newest runs");
  command.add_flag("--json", options->json, "As an array of run objects");
  add_shared_flag(command, options->shared);
  return {&command, [options] { return write_runs(*options); }};
}

}  // namespace leakwatch
