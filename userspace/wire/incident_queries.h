#pragma once

#include "wire/queries.h"

namespace leakwatch {

// "incidents": an array of incidents, newest first.
Result<std::string> answer_incidents(Database& database, const Viewer& viewer, const Json& arguments);

// "incident": the document of the one whose id starts with "incident", or of the latest.
Result<std::string> answer_incident(Database& database, const Viewer& viewer, const Json& arguments);

// "recording": the black box between the Unix times "from" and "to".
Result<std::string> answer_recording(Database& database, const Viewer& viewer, const Json& arguments);

}  // namespace leakwatch
