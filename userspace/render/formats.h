#pragma once

#include <string>

#include "model/incident.h"
#include "model/report.h"
#include "model/result.h"

namespace leakwatch {

enum class Format { text, json, html, markdown, junit, perfetto, pprof };
constexpr auto names(Format) {
  return std::array{"text", "json", "html", "markdown", "junit", "perfetto", "pprof"};
}

// What a name such as "run.html" suggests; text where it suggests nothing.
Format format_for_file(std::string_view path);

// The whole of a file in that format. Fails where the format has no form for the subject.
Result<std::string> render_report(const Report& report, Format format);
Result<std::string> render_incident(const IncidentRecord& record, Format format);

}  // namespace leakwatch
