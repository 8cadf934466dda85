#include "render/annotations.h"

#include <fmt/core.h>

#include "model/text.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr int kAnnotationsOfOneLevel = 10;  // GitHub drops the rest of a step's

std::string percent_escaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text)
    escaped += special.find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("%{:02X}", c);
  return escaped;
}

std::string command_property(std::string_view text) { return percent_escaped(printable(text), "%:,"); }

// It stays under the 4,096 characters that the runner keeps.
std::string annotation_message(const Finding& finding) {
  std::string message = shorten(plain(headline_of(finding)), 1000);
  if (!finding.tests.empty()) message += "\nFrom " + shorten(plain(blame_of(finding)), 1000);
  if (!finding.advice.empty()) message += "\nNext: " + shorten(printable(finding.advice), 1000);
  return percent_escaped(message, "%\n");
}

}  // namespace

std::string github_annotations(const Report& report, Severity failing, const PlaceFinder& place_of) {
  std::string lines;
  int errors = 0;
  int warnings = 0;
  for (const Finding& finding : report.findings) {
    const bool fails = finding.severity >= failing && !finding.allowed_because;
    if (!fails && finding.severity == Severity::note) continue;
    if (++(fails ? errors : warnings) > kAnnotationsOfOneLevel) continue;
    lines += fails ? "::error " : "::warning ";
    if (const auto place = place_of(finding)) {
      lines += fmt::format("file={},", command_property(place->file));
      if (place->line) lines += fmt::format("line={},", *place->line);
    }
    const std::string title =
        fmt::format("leakwatch: {} ({})", name_of(finding.kind), name_of(finding.severity));
    lines += fmt::format("title={}::{}\n", command_property(title), annotation_message(finding));
  }
  if (report.run.verdict == Verdict::no_tests)
    lines += "::warning title=leakwatch::No test was seen, so nothing was checked.\n";
  return lines;
}

}  // namespace leakwatch
