#include "render/formats.h"

#include <fmt/core.h>

#include "model/text.h"
#include "render/describe.h"
#include "render/json.h"
#include "render/junit.h"
#include "render/page.h"
#include "render/perfetto.h"
#include "render/pprof.h"

namespace leakwatch {

Format format_for_file(std::string_view path) {
  constexpr std::array<std::pair<std::string_view, Format>, 7> kEndings{{{".html", Format::html},
                                                                         {".htm", Format::html},
                                                                         {".json", Format::json},
                                                                         {".md", Format::markdown},
                                                                         {".xml", Format::junit},
                                                                         {".pb.gz", Format::pprof},
                                                                         {".pprof", Format::pprof}}};
  for (const auto& [ending, format] : kEndings) {
    if (to_lower(path).ends_with(ending)) return format;
  }
  return Format::text;
}

Result<std::string> render_report(const Report& report, Format format) {
  switch (format) {
    case Format::text: return as_text(describe_report(report, Medium::paper));
    case Format::json: return report_json(report);
    case Format::html: return report_page(report);
    case Format::markdown: return as_markdown(describe_report(report, Medium::paper));
    case Format::junit: return junit_report(report);
    case Format::perfetto: return perfetto_trace(timeline_of(report), "run " + printable(report.run.id));
    case Format::pprof: return pprof_profile(report);
  }
  return fail("unknown format");
}

Result<std::string> render_incident(const IncidentRecord& record, Format format) {
  switch (format) {
    case Format::text: return as_text(describe_incident(record, Medium::paper));
    case Format::json: return incident_json(record);
    case Format::html: return incident_page(record);
    case Format::markdown: return as_markdown(describe_incident(record, Medium::paper));
    case Format::perfetto:
      return perfetto_trace(timeline_of(record), "host " + printable(record.incident.host));
    case Format::junit:
    case Format::pprof: break;
  }
  return fail(fmt::format("an incident cannot be written as {}", name_of(format)),
              "use text, json, html, markdown or perfetto");
}

}  // namespace leakwatch
