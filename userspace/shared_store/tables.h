#pragma once

#include <array>
#include <string>

#include "model/incident.h"

// Runs and incidents as flat rows, one JSON object to a line. deploy/sql has their columns, to which a later
// version only adds.
namespace leakwatch {

inline constexpr std::array kTableNames{"runs", "tests", "findings", "shards", "incidents"};

std::string run_row(const Report& report);
std::string test_rows(const Report& report);
std::string finding_rows(const Report& report);
std::string shard_rows(const Run& run);
std::string incident_row(const IncidentRecord& record);

}  // namespace leakwatch
