#pragma once

#include <string>

#include "model/incident.h"
#include "model/report.h"

namespace leakwatch {

// The version of the documents that docs/schema describes. New keys do not change it.
inline constexpr int kSchemaVersion = 1;

// Each row of a list is on a line of its own, so that grep and diff work on the file.
std::string report_json(const Report& report);
std::string incident_json(const IncidentRecord& record);

}  // namespace leakwatch
