#include <algorithm>

#include "cli/ci/conclusion.h"
#include "cli/ci/job_sharing.h"
#include "cli/ci/own_job.h"
#include "cli/commands.h"
#include "cli/find_report.h"
#include "cli/output.h"
#include "codec/json.h"
#include "codec/report.h"
#include "judge/compare/merge.h"
#include "model/text.h"
#include "render/read_report.h"
#include "settings/settings.h"
#include "shared_store/layout.h"
#include "shared_store/variables.h"
#include "store/run_filter.h"
#include "wire/address.h"
#include "wire/connection.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

// At most one report, of all that the service is still watching for the job.
Result<std::vector<Report>> live_reports_of(const std::string& job_id) {
  auto agent = Connection::open(default_socket_path());
  if (!agent) return {};
  return agent->ask("live_job", {{"job", job_id}})
      .and_then([](const std::string& text) -> Result<std::vector<Report>> {
        if (text.empty()) return {};
        return parse_report(text).map([](Report report) {
          report.run.live = false;  // what still runs is the job itself, and this is its last step
          return std::vector{std::move(report)};
        });
      });
}

Result<std::vector<Report>> reports_of_job(const std::string& job_id) {
  auto reports = live_reports_of(job_id);
  if (!reports) return fail(reports.error());
  const std::string live_ids = reports->empty() ? "" : reports->front().run.id;
  const auto runs =
      ask_store("runs", {{"filter", RunFilter{.job = job_id}}}).and_then(decode_text<std::vector<Run>>);
  if (!runs) return fail(runs.error());
  for (const Run& run : *runs) {
    if (contains(live_ids, run.id)) continue;
    auto report = find_report(run.id);
    if (!report) return fail(report.error());
    reports->push_back(std::move(*report));
  }
  return reports;
}

// The job may have a shared store, and the credentials for it, where the service has none.
Result<int> conclude_runs(Conclusion& conclusion, std::vector<Report> reports) {
  const auto location = chosen_shared_store(load_project_settings().value_or(RunSettings()).shared_store);
  if (!location) return fail(location.error());
  std::optional<JobSharing> sharing;
  if (*location) sharing = JobSharing::beside_service(**location);
  for (Report& report : reports) {
    if (!sharing || !sharing->needs_reports()) break;
    if (contains(report.run.id, "+")) report.run.id = id_from_parts(report.run.id);
    sharing->add(report);
  }
  const Report whole = merge_reports(std::move(reports));
  conclusion.look_for_baseline({ReportUnit::whole_job, whole.run});
  const int status = conclusion.draw(whole, 0);
  if (sharing) sharing->finish();
  return status;
}

Result<int> conclude_job(const ConclusionOptions& options) {
  const Job job = own_job();
  if (job.id.empty()) {
    return fail("this is not a CI job: none of the variables that identify one is set",
                "outside CI, use `leakwatch report`");
  }
  auto conclusion = Conclusion::prepare(options);
  if (!conclusion) return fail(conclusion.error());
  std::vector<Report> reports;
  for (const std::string& id : own_job_ids()) {
    auto found = reports_of_job(id);
    if (!found) return fail(found.error());
    std::ranges::move(*found, std::back_inserter(reports));
  }
  if (!reports.empty()) return conclude_runs(*conclusion, std::move(reports));

  const std::string none =
      "no run of this job was recorded; `leakwatch doctor` tells whether the service is watching";
  if (conclusion->needs_report()) {
    return conclusion->draw({.run = {.id = "none", .gaps = {none}, .job = job}}, 0);
  }
  print_notice(none);  // a hook comes to every job, and many have no tests
  return 0;
}

}  // namespace

Command job_command(CLI::App& app) {
  auto options = std::make_shared<ConclusionOptions>();
  CLI::App& command = *app.add_subcommand("job", "As a CI job's last step: summarise and gate its runs");
  add_conclusion_flags(command, *options);
  return {&command, [options] { return conclude_job(*options); }};
}

}  // namespace leakwatch
