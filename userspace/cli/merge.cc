#include <fmt/core.h>

#include <algorithm>

#include "cli/ci/conclusion.h"
#include "cli/ci/job_sharing.h"
#include "cli/commands.h"
#include "cli/find_report.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "judge/shards/merge_shards.h"

namespace leakwatch {
namespace {

struct MergeOptions {
  std::vector<std::string> reports;
  std::int64_t expected = 0;
  bool shared = false;
  std::string output;
  ConclusionOptions conclusion;
};

// Where they are counted, one that cannot be read is a missing shard, and the rest are still worth seeing.
Result<std::vector<Report>> read_shards(const MergeOptions& options) {
  std::vector<Report> reports;
  for (const std::string& reference : options.reports) {
    auto report =
        reference.empty() ? fail("a report's name is empty") : find_report(reference, options.shared);
    if (!report && options.expected == 0) return fail(report.error());
    if (!report) print_error(report.error());
    if (report) reports.push_back(std::move(*report));
  }
  if (reports.empty()) return fail("there is no report to merge");
  return reports;
}

void warn_of_oddities(const Run& merged, std::size_t shards_given, std::int64_t expected) {
  const std::vector<Shard>& shards = merged.shards;
  if (shards_given > shards.size())
    print_notice(fmt::format("a shard that is given twice, or was retried, counts once: {} are {}",
                             shards_given, shards.size()));
  if (expected > 0 && std::ssize(shards) > expected)
    print_notice(fmt::format("there are {} shards, and only {} expected: is one from another job?",
                             shards.size(), expected));
  if (std::ranges::any_of(shards,
                          [&](const Shard& shard) { return shard.job.commit != shards.front().job.commit; }))
    print_notice("the shards are not all of one commit");
}

Result<int> merge_and_conclude(MergeOptions options) {
  auto& outputs = options.conclusion.outputs;
  if (!options.output.empty() && outputs.contains(Format::json))
    return fail("-o and --json both name the JSON report", "give one of them");
  if (!options.output.empty() || outputs.empty())
    outputs[Format::json] = options.output.empty() ? "-" : options.output;
  const auto location = find_shared_store();
  if (!location) return fail(location.error());
  auto conclusion = Conclusion::prepare(options.conclusion);
  if (!conclusion) return fail(conclusion.error());

  auto reports = read_shards(options);
  if (!reports) return fail(reports.error());
  std::size_t shards_given = 0;
  for (const Report& report : *reports) shards_given += std::max<std::size_t>(1, report.run.shards.size());
  auto merged = merge_shards(std::move(*reports), options.expected);
  if (!merged) return fail(merged.error());
  Run& run = merged->run;
  run.id = id_from_parts(run.id);
  warn_of_oddities(run, shards_given, options.expected);

  // One that lacks a shard is likely to be made again, and its shards would then be counted twice.
  std::optional<JobSharing> sharing;
  if (*location && run.missing_shards == 0) sharing.emplace(JobSharing::alone(**location)).add(*merged);
  conclusion->look_for_baseline({ReportUnit::all_shards, run});
  const int status = conclusion->draw(*merged, 0);
  if (sharing) sharing->finish();
  if (status != 0 || run.missing_shards == 0) return status;
  print_notice(run.gaps.front());
  return kStatusCannotWatch;
}

}  // namespace

Command merge_command(CLI::App& app) {
  auto options = std::make_shared<MergeOptions>();
  options->conclusion.gate.minds_stops = false;
  CLI::App& command = *app.add_subcommand("merge", "Make one report from those of a job's shards");
  command.add_option("reports", options->reports, "JSON reports, or runs' ids")
      ->type_name("REPORT")
      ->required();
  command.add_option("-o,--output", options->output, "Write the JSON report to this file")->type_name("FILE");
  const auto count = [](const std::string& text) {
    return parse_count(text).and_then([](std::int64_t shards) -> Result<std::int64_t> {
      if (shards > 0 && shards <= kLargestFigure) return shards;
      return fail("it must be above 0");
    });
  };
  add_parsed_option(command, "--expect,--shards", options->expected, count,
                    "Exit with 125 if there are fewer shards than this")
      ->type_name("N");
  add_conclusion_flags(command, options->conclusion);
  add_shared_flag(command, options->shared);
  return {&command, [options] { return merge_and_conclude(*options); }};
}

}  // namespace leakwatch
