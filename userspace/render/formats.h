#pragma once

#include <span>
#include <string>

#include "judge/compare/history.h"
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
// For commands whose files are text whatever their names, unless that is a page's.
Format page_or_text(std::string_view path);

// The whole of a file in that format. Fails where the format has no form for the subject.
Result<std::string> render_report(const Report& report, Format format);
Result<std::string> render_incident(const IncidentRecord& stored, Format format);
// These are text in the formats that have no form for them. Entries come oldest first.
Result<std::string> render_comparison(const Report& before, const Report& after, Format format);
Result<std::string> render_history(std::string_view test, std::span<const HistoryEntry> entries,
                                   Format format);

}  // namespace leakwatch
