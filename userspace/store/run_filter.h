#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codec/declare.h"
#include "model/report.h"

namespace leakwatch {

// Which runs are wanted. A field that is empty wants them all.
struct RunFilter {
  std::string repository;  // a glob
  std::string branch;      // a glob
  std::string job;         // a Job's id
  std::vector<Verdict> verdicts;
  std::optional<double> since;  // Unix seconds
  std::optional<double> until;
  std::string baseline_of;  // a baseline_scope, of which the run can be the baseline

  bool operator()(const Run& run) const;
  bool operator==(const RunFilter&) const = default;
};

LEAKWATCH_DECLARE_JSON(RunFilter);

}  // namespace leakwatch
