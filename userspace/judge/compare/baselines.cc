#include "judge/compare/baselines.h"

#include <fmt/core.h>

#include <algorithm>

#include "judge/shards/merge_shards.h"
#include "model/text.h"

namespace leakwatch {
namespace {

using Candidates = std::vector<BaselineCandidate>;  // newest first
using CandidateField = std::string BaselineCandidate::*;

std::vector<std::string> ids_with(const Candidates& runs, CandidateField field, const std::string& value) {
  std::vector<std::string> ids;
  for (const BaselineCandidate& run : runs) {
    if (run.*field == value) ids.push_back(run.id);
  }
  return ids;
}

// The newest value of the field but one; or the newest, if there is no other.
const std::string& previous_value(const Candidates& runs, CandidateField field) {
  const auto other =
      std::ranges::find_if(runs, [&](const auto& run) { return run.*field != runs.front().*field; });
  return (other == runs.end() ? runs.front() : *other).*field;
}

// The newest group may still be under way, or have lost a run.
std::vector<std::string> latest_whole_group(const Candidates& runs, CandidateField field,
                                            std::size_t wanted) {
  const auto newest = ids_with(runs, field, runs.front().*field);
  const auto previous = ids_with(runs, field, previous_value(runs, field));
  return newest.size() < wanted && previous.size() > newest.size() ? previous : newest;
}

// A job may run several commands, and each has its own baseline. But a command that the newest has
// replaced, and that so never ran beside it, is out of date.
std::string latest_run_like(const Candidates& runs, const std::string& command) {
  const BaselineCandidate& newest = runs.front();
  const auto same = std::ranges::find(runs, command, &BaselineCandidate::command);
  const bool is_sibling = same != runs.end() && std::ranges::any_of(runs, [&](const BaselineCandidate& run) {
                            return run.commit == same->commit && run.command == newest.command;
                          });
  return is_sibling ? same->id : newest.id;
}

// The shards of the next commit come in before their merge does.
bool is_up_to_date(const BaselineCandidate& merged, const Candidates& runs) {
  return runs.empty() || merged.started_at >= runs.front().started_at ||
         merged.commit == runs.front().commit ||
         merged.commit == previous_value(runs, &BaselineCandidate::commit);
}

// A merge need not have been told how many to expect, but the CI system may have numbered them.
bool lacks_numbered_shards(const Run& run) {
  std::set<std::string_view> numbers;
  std::size_t total = 0;
  for (const Shard& shard : run.shards) {
    numbers.insert(shard.job.shard);
    total = std::max(total, parse_integer<std::size_t>(base_name(shard.job.shard)).value_or(0));
  }
  return numbers.size() < total;
}

}  // namespace

bool is_complete(const Run& run) {
  return !lacks_numbered_shards(run) && !run.live && !run.partial && run.events_lost == 0 &&
         run.verdict >= Verdict::leaks && run.exit_status.value_or(0) == 0;
}

bool can_be_baseline(const Run& run) {
  // Earlier versions did not note pull requests, which exist only in a CI system.
  const bool may_be_pull_request = run.job.pull_request.value_or(!run.job.system.empty());
  return is_complete(run) && !run.job.branch.empty() && !may_be_pull_request;
}

std::string baseline_scope(const Job& job, std::string_view branch) {
  return fmt::format("{}\n{}\n{}", job.repository, common_job_name(job), branch);
}

std::vector<std::string> choose_baseline(Candidates candidates, const BaselineNeed& need) {
  std::ranges::stable_sort(candidates, std::greater(), &BaselineCandidate::started_at);
  Candidates runs;
  std::optional<BaselineCandidate> merged;
  for (BaselineCandidate& candidate : candidates) {
    if (need.excluded.contains(candidate.id)) continue;
    if (!candidate.is_merged) {
      runs.push_back(std::move(candidate));
    } else if (!merged) {
      merged = std::move(candidate);
    }
  }
  // Tests move from shard to shard, so even one shard is best held against them all.
  if (merged && is_up_to_date(*merged, runs)) return {merged->id};
  if (runs.empty()) return {};
  switch (need.unit) {
    case ReportUnit::one_run: return {latest_run_like(runs, need.command)};
    case ReportUnit::whole_job: return latest_whole_group(runs, &BaselineCandidate::job_id, need.run_count);
    case ReportUnit::all_shards: return latest_whole_group(runs, &BaselineCandidate::commit, need.run_count);
  }
  return {};
}

}  // namespace leakwatch
