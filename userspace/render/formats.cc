#include "render/formats.h"

#include <fmt/core.h>

#include "model/text.h"
#include "render/comparison.h"
#include "render/describe.h"
#include "render/history.h"
#include "render/incident_figures.h"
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

Format page_or_text(std::string_view path) {
  return format_for_file(path) == Format::html ? Format::html : Format::text;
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

Result<std::string> render_incident(const IncidentRecord& stored, Format format) {
  if (format == Format::json) return incident_json(stored);
  const IncidentRecord record = with_agreeing_figures(stored);
  switch (format) {
    case Format::text: return as_text(describe_incident(record, Medium::paper));
    case Format::html: return incident_page(record);
    case Format::markdown: return as_markdown(describe_incident(record, Medium::paper));
    case Format::perfetto:
      return perfetto_trace(timeline_of(record), "host " + printable(record.incident.host));
    case Format::json:
    case Format::junit:
    case Format::pprof: break;
  }
  return fail(fmt::format("an incident cannot be written as {}", name_of(format)),
              "use text, json, html, markdown or perfetto");
}

Result<std::string> render_comparison(const Report& before, const Report& after, Format format) {
  if (format == Format::html) return comparison_page(before, after);
  const Comparison comparison = compare_runs(before, after);
  if (format == Format::json) return comparison_json(comparison);
  const Document document = describe_comparison(comparison);
  return format == Format::markdown ? as_markdown(document) : as_text(document);
}

Result<std::string> render_history(std::string_view test, std::span<const HistoryEntry> entries,
                                   Format format) {
  if (format == Format::html) return history_page(test, entries);
  if (format == Format::json) return history_json(test, entries);
  const Document document = describe_history(test, entries);
  return format == Format::markdown ? as_markdown(document) : as_text(document);
}

}  // namespace leakwatch
