#pragma once

#include <vector>

#include "model/incident.h"
#include "store/store.h"

namespace leakwatch {

// Newest first, each as the viewer may see it.
Result<std::vector<Incident>> list_incidents(Database& database, const Viewer& viewer);

// `id` may be any start of an id that fits one incident; empty means the latest. The error for an
// unknown one lists the recent ones.
Result<IncidentRecord> load_incident(Database& database, const Viewer& viewer, const std::string& id);

}  // namespace leakwatch
