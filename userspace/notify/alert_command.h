#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "model/pressure.h"
#include "notify/attempt.h"

namespace leakwatch {

// Runs the operator's command, without a shell. The notice reaches it as JSON on its standard
// input and in LEAKWATCH_ALERT_* variables, never in its arguments. Status 75 asks for another try.
Attempt run_alert_command(const std::vector<std::string>& command, const Notice& notice,
                          const std::stop_token& stop, Nanos time_limit = 30s);

}  // namespace leakwatch
