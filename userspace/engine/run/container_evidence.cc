#include "engine/run/container_evidence.h"

#include <fmt/core.h>

#include "judge/findings/containers.h"

namespace leakwatch {

void add_containers(RunEvidence& evidence, const ContainerLedger& ledger) {
  Report& report = evidence.facts.report;
  std::vector<ContainerFacts> containers = ledger.facts(report.run.seconds);
  if (containers.empty()) return;
  if (ledger.unfollowed() > 0) {
    report.run.unchecked.push_back(fmt::format("{} after the first {} were not followed.",
                                               count_of(ledger.unfollowed(), "container"),
                                               format_count(ContainerLedger::kMaxContainers)));
  }
  for (const auto& [test, bytes] : ledger.peaks()) report.tests[test].container_peak_bytes = bytes;

  const TestOutcomes tests(evidence.facts);
  for (ContainerFacts& each : containers) {
    if (const std::vector<int> starters = tests.real(each.tests); starters.size() == 1)
      each.container.test = tests[starters.front()].name;
  }
  const auto findings = std::back_inserter(evidence.live_findings);
  std::ranges::move(judge_container_kills(containers, tests, report.run), findings);
  // Until the command has ended, a fixture may yet remove them.
  if (report.run.exit_status)
    std::ranges::move(judge_left_containers(containers, tests, evidence.settings), findings);
  for (ContainerFacts& each : containers) report.containers.push_back(std::move(each.container));
}

}  // namespace leakwatch
