#include "shared_store/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "codec/json.h"
#include "judge/compare/baselines.h"
#include "judge/shards/merge_shards.h"
#include "shared_store/layout.h"

namespace leakwatch {
namespace {

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

void add_job_columns(Json& row, const Job& job) {
  row["repository"] = job.repository;
  row["job_name"] = common_job_name(job);
  row["branch"] = job.branch;
  row["commit_id"] = job.commit;
  row["job_url"] = job.url;
}

// For each test's full name, the worst finding that blames it alone, and that no allowance covers.
std::unordered_map<std::string, const Finding*> worst_findings_by_test(const Report& report) {
  std::unordered_map<std::string, const Finding*> worst;
  for (const Finding& finding : report.findings) {
    if (finding.allowed_because || finding.one_of) continue;
    for (std::string& test : full_test_names(finding)) worst.try_emplace(std::move(test), &finding);
  }
  return worst;
}

// The most that the run's containers can have held at once: each counts with its own peak while it runs.
Bytes joint_peak_of(const std::vector<Container>& containers) {
  std::vector<std::pair<double, Bytes>> steps;
  for (const Container& container : containers) {
    if (!container.started_by_run) continue;
    steps.emplace_back(container.start_seconds, container.peak_bytes);
    steps.emplace_back(container.start_seconds + container.seconds, -container.peak_bytes);
  }
  std::ranges::sort(steps);
  Bytes level = 0;
  Bytes peak = 0;
  for (const auto& [seconds, step] : steps)
    peak = std::max(peak, level = std::clamp(level + step, -kLargestFigure, kLargestFigure));
  return peak;
}

// The job of the first culprit that is in one; else of the first such victim.
Job job_at_fault(const IncidentRecord& record) {
  for (const auto* parties : {&record.incident.culprits, &record.incident.victims}) {
    for (const Party& party : *parties) {
      const auto holder = std::ranges::find(record.holders, party.run, &Holder::run);
      if (party.run && holder != record.holders.end()) return holder->job;
    }
  }
  return {};
}

}  // namespace

std::string run_row(const Report& report) {
  const Run& run = report.run;
  const auto& workers = run.parallelism;
  Json row{{"run_id", run.id},
           {"started_at", sql_timestamp(run.started_at)},
           {"seconds", run.seconds},
           {"host", run.host},
           {"ci_system", run.job.system},
           {"job_id", run.job.id},
           {"shard", run.job.shard},
           {"pull_request", run.job.pull_request},
           {"command", run.command},
           {"watch_mode", run.mode},
           {"verdict", run.verdict},
           {"exit_status", run.exit_status},
           {"complete", is_complete(run)},
           {"peak_bytes", run.peak_bytes},
           {"peak_handles", run.peak_handles},
           {"container_peak_bytes", joint_peak_of(report.containers)},
           {"test_count", run.test_count},
           {"finding_count", run.finding_count},
           {"events_lost", run.events_lost},
           {"oom_kills", std::ranges::count(report.processes, EndingKind::oom_killed,
                                            [](const Process& process) { return process.ending.kind; })},
           {"workers", workers ? Json(workers->workers) : Json()},
           {"workers_that_fit", workers ? Json(workers->fit) : Json()},
           {"shard_count", run.shards.size()}};
  add_job_columns(row, run.job);
  return dump(row) + '\n';
}

// A run can have 500,000 tests, so no tree is built for them.
std::string test_rows(const Report& report) {
  const auto worst = worst_findings_by_test(report);
  const std::string opening = fmt::format(R"({{"run_id":{},"started_at":"{}")", dump(report.run.id),
                                          sql_timestamp(report.run.started_at));
  std::string rows;
  for (const Test& test : report.tests) {
    fmt::format_to(
        std::back_inserter(rows),
        R"({},"test":{},"package":{},"outcome":{},"finished":{},"nested":{},"seconds":{:.6f},"cpu_seconds":{:.6f},)"
        R"("peak_bytes":{},"kept_bytes":{},"container_peak_bytes":{},"handles_left":{},"threads_left":{},"processes_left":{})",
        opening, dump(test.name), dump(test.package), dump(test.outcome), test.finished,
        test.parent.has_value(), test.seconds, test.cpu_seconds, test.peak_bytes, test.kept_bytes,
        test.container_peak_bytes, test.handles_left, test.threads_left, test.processes_left);
    if (const auto found = worst.find(full_test_name(test.name, test.package)); found != worst.end()) {
      fmt::format_to(std::back_inserter(rows), R"(,"finding_kind":"{}","severity":"{}")",
                     name_of(found->second->kind), name_of(found->second->severity));
    }
    rows += "}\n";
  }
  return rows;
}

std::string finding_rows(const Report& report) {
  std::string rows;
  for (const Finding& finding : report.findings) {
    const Cause cause = finding.causes.empty() ? Cause() : finding.causes.front();
    const Frame& place = cause.caller.file.empty() ? cause.origin : cause.caller;
    rows += dump({{"run_id", report.run.id},
                  {"started_at", sql_timestamp(report.run.started_at)},
                  {"kind", finding.kind},
                  {"severity", finding.severity},
                  {"subject", finding.subject},
                  {"what", finding.what},
                  {"thing_count", finding.count},
                  {"bytes", finding.bytes},
                  {"test", finding.tests.empty() ? Json() : Json(finding.tests.front())},
                  {"test_count", finding.tests.size()},
                  {"victim_count", finding.victims.size()},
                  {"allowed", finding.allowed_because.has_value()},
                  {"origin_function", null_if_empty(place.function)},
                  {"origin_file", null_if_empty(place.file)},
                  {"origin_line", place.line}}) +
            '\n';
  }
  return rows;
}

std::string shard_rows(const Run& run) {
  std::string rows;
  for (const Shard& shard : run.shards) {
    rows += dump({{"run_id", run.id},
                  {"shard_id", shard.id},
                  {"started_at", sql_timestamp(shard.started_at)},
                  {"seconds", shard.seconds},
                  {"host", shard.host},
                  {"verdict", shard.verdict},
                  {"peak_bytes", shard.peak_bytes},
                  {"test_count", shard.test_count}}) +
            '\n';
  }
  return rows;
}

std::string incident_row(const IncidentRecord& record) {
  const Incident& incident = record.incident;
  const Party culprit = incident.culprits.empty() ? Party() : incident.culprits.front();
  Json row{{"incident_id", incident.id},
           {"started_at", sql_timestamp(incident.started_at)},
           {"seconds", incident.over_at() ? Json(*incident.over_at() - incident.started_at) : Json()},
           {"host", incident.host},
           {"kind", incident.kind},
           {"memory_scope", incident.scope},
           {"total_bytes", incident.total_bytes},
           {"limit_bytes", incident.limit_bytes},
           {"oom_kills",
            std::ranges::count_if(incident.victims,
                                  [](const Party& victim) { return victim.killed_by != "leakwatch"; })},
           {"run_id", culprit.run},
           {"culprit_test", culprit.test},
           {"culprit_command", null_if_empty(culprit.command)},
           {"culprit_bytes", incident.culprits.empty() ? Json() : Json(culprit.bytes)}};
  add_job_columns(row, job_at_fault(record));
  return dump(row) + '\n';
}

}  // namespace leakwatch
