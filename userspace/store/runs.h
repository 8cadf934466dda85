#pragma once

#include <functional>
#include <vector>

#include "model/report.h"
#include "store/store.h"

namespace leakwatch {

// Replaces an earlier version of the same run.
Result<> save_report(Database& database, const Report& report);

// Newest first, at most `limit` of those that `wanted` accepts.
Result<std::vector<Run>> list_runs(Database& database, const Viewer& viewer, std::size_t limit,
                                   const std::function<bool(const Run&)>& wanted = nullptr);

// `id` may be any start of an id that fits one run; empty means the latest. The error for an
// unknown one lists the recent ones.
Result<Run> find_run(Database& database, const Viewer& viewer, const std::string& id);
Result<Report> load_report(Database& database, const Viewer& viewer, const std::string& id);

}  // namespace leakwatch
