#include "render/formats.h"

#include <fmt/core.h>

#include "render/json.h"

namespace leakwatch {

Result<std::string> render_report(const Report& report, Format format) {
  switch (format) {
    case Format::json: return report_json(report);
    default: return fail(fmt::format("a run cannot be written as {}", name_of(format)));
  }
}

Result<std::string> render_incident(const IncidentRecord& record, Format format) {
  switch (format) {
    case Format::json: return incident_json(record);
    default: return fail(fmt::format("an incident cannot be written as {}", name_of(format)));
  }
}

}  // namespace leakwatch
