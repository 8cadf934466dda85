#pragma once

#include <string>

#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

// Ids have neither a dot nor a slash.
bool names_a_file(const std::string& reference);

// `reference` is a JSON report, or a run's id or its start. Empty means the latest run. With `shared`, a run
// is looked for in the shared store.
Result<Report> find_report(const std::string& reference, bool shared = false);

}  // namespace leakwatch
