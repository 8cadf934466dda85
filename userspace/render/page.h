#pragma once

#include <span>
#include <string>

#include "judge/compare/history.h"
#include "model/incident.h"
#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

// One HTML file that needs no network. Its story and findings can be read with scripts turned off.
Result<std::string> report_page(const Report& report);
Result<std::string> incident_page(const IncidentRecord& record);
Result<std::string> comparison_page(const Report& before, const Report& after);
Result<std::string> history_page(std::string_view test, std::span<const HistoryEntry> entries);

}  // namespace leakwatch
