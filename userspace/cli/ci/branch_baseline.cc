#include "cli/ci/branch_baseline.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/find_report.h"
#include "cli/output.h"
#include "cli/shared_store_access.h"
#include "codec/json.h"
#include "codec/report.h"
#include "judge/compare/merge.h"
#include "judge/shards/merge_shards.h"
#include "model/text.h"
#include "render/document/document.h"
#include "render/phrases.h"
#include "wire/queries.h"

namespace leakwatch {
namespace {

constexpr Nanos kBaselineSilence = 5s;
constexpr Nanos kLongestWaitForBaseline = 20s;
constexpr int kMostBaselinesTried = 4;

using LoadReport = std::function<Result<Report>(const std::string& id)>;

BaselineNeed need_of(const BaselineSubject& subject, const std::string& branch) {
  const Run& run = subject.run;
  BaselineNeed need{.unit = subject.unit,
                    .scope = baseline_scope(run.job, branch),
                    .command = baseline_candidate(run).command};
  for (const std::string_view id : split(run.id, '+')) need.excluded.emplace(id);
  need.run_count = std::max(need.excluded.size(), run.shards.size());
  for (const Shard& shard : run.shards) need.excluded.insert(shard.id);
  return need;
}

// An index may be wrong, so each report must bear it out. One that does not gives way to an older one.
Result<std::optional<Report>> load_baseline(const std::vector<BaselineCandidate>& candidates,
                                            BaselineNeed need, const LoadReport& load) {
  Error fault;
  for (int tries = 0; tries < kMostBaselinesTried && fault.code != ETIMEDOUT; ++tries) {
    const std::vector<std::string> ids = choose_baseline(candidates, need);
    if (ids.empty()) break;
    std::vector<Report> reports;
    for (const std::string& id : ids) {
      Result<Report> report = load(id);
      if (report && (!can_be_baseline(report->run) ||
                     baseline_scope(report->run.job, report->run.job.branch) != need.scope))
        report = fail(fmt::format("run {} is listed as a baseline, and is none", id));
      if (!report) {
        fault = report.error();
        need.excluded.insert(id);
        break;
      }
      reports.push_back(std::move(*report));
    }
    if (reports.size() < ids.size()) continue;
    if (reports.size() == 1 || need.unit != ReportUnit::all_shards) return merge_reports(std::move(reports));
    return merge_shards(std::move(reports)).map([](Report merged) {
      return std::optional(std::move(merged));
    });
  }
  if (!fault.message.empty()) return fail(fault);
  return std::nullopt;
}

Result<std::optional<Report>> search_shared_store(const StoreLocation& location, const BaselineNeed& need,
                                                  const std::stop_token& stop) {
  auto store = open_object_store(location, {kBaselineSilence, stop});
  if (!store) return fail(store.error());
  SharedStoreReader reader(std::move(*store), [](const std::string&) {});
  const auto candidates = reader.baseline_candidates(need.scope);
  if (!candidates && candidates.error().code == ENOENT)
    return std::nullopt;  // a folder that nobody has written to
  if (!candidates) return fail(candidates.error());
  return load_baseline(*candidates, need, [&](const std::string& id) { return reader.report_with_id(id); });
}

Result<std::optional<Report>> search_local_store(const BaselineNeed& need) {
  const RunFilter filter{.baseline_of = need.scope};
  return ask_store("runs", {{"filter", filter}, {"limit", kBaselineCandidatesRead}})
      .and_then(decode_text<std::vector<Run>>)
      .and_then([&](const std::vector<Run>& runs) {
        std::vector<BaselineCandidate> candidates;
        for (const Run& run : runs) {
          if (filter(run))
            candidates.push_back(baseline_candidate(run));  // an older service ignores the filter
        }
        return load_baseline(candidates, need, [](const std::string& id) { return find_report(id); });
      });
}

std::string describe_baseline(const Run& run, std::string_view source) {
  const std::string commit = run.job.commit.empty() ? "" : " at " + literal(run.job.commit.substr(0, 10));
  return fmt::format("The baseline is run {} of {}{}, from {}.", literal(run.id, 44),
                     literal(run.job.branch, 60), commit, source);
}

}  // namespace

BranchBaseline::BranchBaseline(std::string branch, const BaselineSubject& subject,
                               const std::optional<StoreLocation>& shared_store)
    : branch_(std::move(branch)),
      job_(subject.run.job),
      need_(need_of(subject, branch_)),
      shared_store_(shared_store) {
  if (!shared_store) return;
  search_.emplace("baseline",
                  [found = found_, location = *shared_store, need = need_](const std::stop_token& stop) {
                    *found = search_shared_store(location, need, stop);
                  });
}

BranchBaseline::Outcome BranchBaseline::finish() {
  std::string searched = "this host's store";
  if (search_) {
    Found shared =
        search_->wait_for(kLongestWaitForBaseline) ? std::move(*found_) : fail("it does not answer");
    if (shared && *shared) {
      std::string sentence = describe_baseline((*shared)->run, "the shared store");
      return {std::move(*shared), std::move(sentence)};
    }
    if (!shared)
      print_error(in_shared_store(
          *shared_store_, {"no baseline can be read: " + shared.error().message, shared.error().hint}));
    searched =
        shared ? "the shared store or this host's" : "this host's store, and the shared one cannot be read";
  }
  Found local = search_local_store(need_);
  if (!local)
    print_error(
        {"no baseline can be read from this host's store: " + local.error().message, local.error().hint});
  if (local && *local) {
    std::string sentence = describe_baseline((*local)->run, "this host's store");
    return {std::move(*local), std::move(sentence)};
  }
  const std::string name = common_job_name(job_);
  return {std::nullopt,
          fmt::format(
              "There is no baseline, so every leak counts as new: no complete run{}{} on branch {} is in {}.",
              name.empty() ? "" : " of job " + literal(name, 60),
              job_.repository.empty() ? "" : " of " + literal(job_.repository, 80), literal(branch_, 60),
              searched)};
}

}  // namespace leakwatch
