#include "engine/run/evidence.h"

#include "judge/findings/judge.h"

namespace leakwatch {

Report judge_evidence(RunEvidence evidence) {
  Report report = judge_run(std::move(evidence.facts), evidence.settings, std::move(evidence.live_findings));
  std::erase_if(report.unused_allowances,
                [&](const std::string& reason) { return evidence.used_allowances.contains(reason); });
  return report;
}

}  // namespace leakwatch
