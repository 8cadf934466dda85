#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/report.h"

// Which stored runs `--baseline branch:NAME` stands for.
namespace leakwatch {

inline constexpr std::size_t kBaselineCandidatesRead = 200;

// It ran to its end, was watched whole and passed. A runner that fails may have stopped early.
bool is_complete(const Run& run);

// It is complete, on a branch, and surely no pull request's.
bool can_be_baseline(const Run& run);

// What a run has in common with its baseline: the repository, the job's name and the branch.
std::string baseline_scope(const Job& job, std::string_view branch);

// What is known of a run before its report is read. The last three are only compared with each other.
struct BaselineCandidate {
  std::string id;
  double started_at = 0;
  bool is_merged = false;
  std::string commit;
  std::string command;
  std::string job_id;
};

// What the baseline is for: the report of `run`, of `job` or of `merge`.
enum class ReportUnit { one_run, whole_job, all_shards };

struct BaselineNeed {
  ReportUnit unit = ReportUnit::one_run;
  std::string scope;
  std::string command;             // as a candidate has it
  std::size_t run_count = 1;       // of the report that is to be judged
  std::set<std::string> excluded;  // ids: no run is its own baseline
};

// The ids of the runs that together are the baseline. Empty if there is none.
std::vector<std::string> choose_baseline(std::vector<BaselineCandidate> candidates, const BaselineNeed& need);

}  // namespace leakwatch
