#include "store/run_filter.h"

#include <algorithm>

#include "codec/json.h"
#include "judge/compare/baselines.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// Some systems give "acme/shop", and others "git@example.org:acme/shop.git".
bool names_repository(const std::string& glob, std::string_view repository) {
  if (glob_match(glob, repository)) return true;
  if (repository.ends_with(".git")) repository.remove_suffix(4);
  return glob_match("*/" + glob, repository) || glob_match("*:" + glob, repository);
}

}  // namespace

bool RunFilter::operator()(const Run& run) const {
  return (repository.empty() || names_repository(repository, run.job.repository)) &&
         (branch.empty() || glob_match(branch, run.job.branch)) && (job.empty() || job == run.job.id) &&
         (verdicts.empty() || (!run.live && std::ranges::count(verdicts, run.verdict) > 0)) &&
         run.started_at >= since.value_or(run.started_at) &&
         run.started_at <= until.value_or(run.started_at) &&
         (baseline_of.empty() ||
          (can_be_baseline(run) && baseline_scope(run.job, run.job.branch) == baseline_of));
}

LEAKWATCH_DEFINE_JSON(RunFilter, repository, branch, job, verdicts, since, until, baseline_of);

}  // namespace leakwatch
