#pragma once

#include "model/facts.h"
#include "model/run_settings.h"

namespace leakwatch {

// All that a report is judged from. It is a copy, so judging can happen on another thread.
struct RunEvidence {
  Facts facts;
  RunSettings settings;
  std::vector<Finding> live_findings;     // made while the run went on
  std::set<std::string> used_allowances;  // by an earlier agent's findings
};

// The findings have their origins, and no stacks for those yet.
Report judge_evidence(RunEvidence evidence);

}  // namespace leakwatch
