#include "codec/run_settings.h"

#include "codec/json.h"

namespace leakwatch {

LEAKWATCH_DEFINE_JSON(Thresholds, memory_bytes, step_bytes, tests, count);
LEAKWATCH_DEFINE_JSON(Allowance, kind, test, what, reason);
LEAKWATCH_DEFINE_JSON(Budget, test, peak_bytes, kept_bytes, handles_left);
LEAKWATCH_DEFINE_JSON(Guards, max_memory_bytes, max_handles, stall_seconds, linger_seconds, dry_run,
                      count_containers);
LEAKWATCH_DEFINE_JSON(RunSettings, thresholds, allow, budgets, guards, confirm, reaper_seconds);

}  // namespace leakwatch
