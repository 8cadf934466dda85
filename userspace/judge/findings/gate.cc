#include "judge/findings/gate.h"

#include <fmt/core.h>

#include <algorithm>

namespace leakwatch {

GateResult apply_gate(const Gate& gate, const Report& report, int command_status) {
  const Run& run = report.run;
  if (run.verdict == Verdict::stopped && (gate.minds_stops || gate.fail_on)) return {kStatusStopped};
  if (command_status != 0 || !gate.fail_on) return {command_status};
  if (const std::int64_t seen = run.test_count - run.stand_in_count; seen < gate.min_tests) {
    return {
        kStatusCannotWatch,
        fmt::format("the gate needs at least {}, and saw {}{}", count_of(gate.min_tests, "test"),
                    format_count(seen),
                    run.stand_in_count > 0 ? ": a file or a process that stands in for its tests does not "
                                             "count, and --min-tests 0 accepts that view"
                                           : "")};
  }
  if (run.missing_shards > 0)
    return {kStatusCannotWatch,
            fmt::format("the gate cannot pass a job that lacks {}", count_of(run.missing_shards, "shard"))};
  if (run.events_lost > 0 || run.partial)
    return {kStatusCannotWatch, "the gate cannot pass a run that lost evidence"};
  const bool fails = std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.severity >= *gate.fail_on && !finding.allowed_because;
  });
  return {fails ? kStatusFindings : 0};
}

}  // namespace leakwatch
