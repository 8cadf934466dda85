#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/run_settings.h"

// What a guard reports. Each finding is fatal, which says that the run was stopped.
namespace leakwatch {

enum class Ceiling { memory, handles };

struct Totals {
  Bytes memory_bytes = 0;
  std::int64_t handles = 0;
};

std::optional<Ceiling> passed_ceiling(const Guards& guards, const Totals& totals);

// `held` is how many bytes or handles each test holds, by name. Being the one that was running when
// the ceiling was reached is not enough to be blamed.
Finding ceiling_finding(Ceiling ceiling, const Guards& guards, const Totals& totals,
                        const std::map<std::string, std::int64_t>& held);

Finding stall_finding(const std::string& test, double limit_seconds);

// The same breach, in a run that goes on.
Finding as_dry_run(Finding finding);

}  // namespace leakwatch
