#pragma once

#include <optional>
#include <string>

#include "model/report.h"

namespace leakwatch {

inline constexpr int kStatusFindings = 123;
inline constexpr int kStatusStopped = 124;
inline constexpr int kStatusCannotWatch = 125;
inline constexpr int kStatusCannotExecute = 126;
inline constexpr int kStatusNotFound = 127;

struct Gate {
  std::optional<Severity> fail_on;  // without it, findings leave the status alone
  std::int64_t min_tests = 1;
  bool minds_stops = true;  // a run that a guard stopped fails even without `fail_on`
};

struct GateResult {
  int status = 0;
  std::string reason;  // where the gate itself failed the run
};

// The exit status of `leakwatch run`.
GateResult apply_gate(const Gate& gate, const Report& report, int command_status);

}  // namespace leakwatch
