#include "render/annotations.h"

#include <fmt/core.h>

#include "judge/findings/groups.h"
#include "model/text.h"
#include "render/own_frame.h"
#include "render/phrases.h"
#include "render/workers.h"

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
std::string annotation_message(const FindingGroup& group, std::string_view directory) {
  const Finding& finding = group.lead();
  std::vector<std::string> headlines;
  headlines.reserve(group.findings.size());
  for (const Finding& each : group.findings) headlines.push_back(plain(headline_of(each)));
  std::string message = shorten(joined_with_and(headlines), 1000);
  const auto add = [&](std::string_view label, const std::string& text, std::size_t limit) {
    if (!text.empty()) message += fmt::format("\n{}{}", label, shorten(printable(text), limit));
  };
  add("From ", plain(blame_of(finding)), 700);
  add("It harmed ", plain(victims_of(finding)), 300);
  if (const auto places = places_of(finding, directory); !places.empty())
    add("At ", describe_frame(places.front().frame), 300);
  if (const auto holders = holders_of(group); !holders.empty()) add("Held by ", holders.front(), 300);
  add("Why: ", finding.evidence, 300);
  add("Next: ", finding.advice, 1000);
  return percent_escaped(message, "%\n");
}

}  // namespace

std::string github_annotations(const Report& report, Severity failing, const PlaceFinder& place_of) {
  std::string lines;
  int errors = 0;
  int warnings = 0;
  for (const FindingGroup& group : group_findings(report)) {
    const Finding& finding = group.lead();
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
    lines += fmt::format("title={}::{}\n", command_property(title),
                         annotation_message(group, report.run.directory));
  }
  if (report.run.parallelism && report.run.parallelism->has_too_many()) {
    const std::string message = fmt::format("{}. {}", describe_workers(report.run), describe_overlap(report));
    lines += fmt::format("::warning title=leakwatch%3A too many workers::{}\n",
                         percent_escaped(printable(trim(message)), "%"));
  }
  if (report.run.verdict == Verdict::no_tests)
    lines += "::warning title=leakwatch::No test was seen, so nothing was checked.\n";
  if (report.run.stand_in_count > 0 && !report.run.unchecked.empty())
    lines += fmt::format("::warning title=leakwatch::{}\n",
                         percent_escaped(printable(report.run.unchecked.front()), "%"));
  return lines;
}

}  // namespace leakwatch
