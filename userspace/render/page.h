#pragma once

#include <string>

#include "model/incident.h"
#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

// One HTML file that needs no network. Its story and findings can be read with scripts turned off.
Result<std::string> report_page(const Report& report);
Result<std::string> incident_page(const IncidentRecord& record);

}  // namespace leakwatch
