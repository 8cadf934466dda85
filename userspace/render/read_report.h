#pragma once

#include <string>
#include <string_view>

#include "model/incident.h"
#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

inline constexpr Bytes kLargestReport = kGiB;

// Reads what `report_json` wrote. An error says what the text is instead, as in "is cut short".
Result<Report> parse_report(std::string_view text);

// Likewise, with the file's name in the error. A pipe will do.
Result<Report> read_report(const std::string& path);

// Reads what `incident_json` wrote.
Result<IncidentRecord> parse_incident(std::string_view text);
Result<IncidentRecord> read_incident(const std::string& path);

}  // namespace leakwatch
