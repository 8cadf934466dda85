#include "render/summary_entry.h"

#include <fmt/core.h>

#include <set>

#include "model/text.h"
#include "render/own_frame.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLongestWhat = 200;
constexpr std::size_t kLongestName = 160;
constexpr std::size_t kRoomForTests = 200;
constexpr std::size_t kRoomForTestsToFix = 1500;  // where a finaliser hides it, each test needs its own fix
constexpr std::size_t kMostPlacesInSummary = 8;
constexpr std::size_t kMostHoldersInSummary = 2;

std::string quoted_name(std::string_view name) { return printable(shorten(name, kLongestName)); }

// The start of a name that its neighbours are likely to share: "a.py::", "a.js > ", "com.acme." or
// "pkg.test_a.".
std::string_view file_part_of(std::string_view test) {
  for (const std::string_view separator : {"::", " > "}) {
    if (const auto end = test.find(separator); end != std::string_view::npos)
      return test.substr(0, end + separator.size());
  }
  const auto method = test.find_last_of(".#");
  if (method == std::string_view::npos || test.find_first_of(" /[") != std::string_view::npos) return {};
  return test.substr(0, test.substr(0, method).rfind('.') + 1);
}

// "a.py::test_x[0], test_y and 11 more". One case stands for the rest of its function, and a file is
// not repeated.
std::string list_tests(const std::vector<std::string>& tests, std::size_t room) {
  const bool names_every_case = tests.size() <= 2 || room == kRoomForTestsToFix;
  std::vector<std::string> names;
  std::set<std::string_view> functions;
  // pytest leaves the file empty for a test outside its root folder. Shown, "::" would be escaped.
  std::string_view file = "::";
  std::size_t length = 0;
  for (const std::string_view test : tests) {
    if (!functions.insert(test.substr(0, test.find('['))).second && !names_every_case) continue;
    const std::string_view own_file = file_part_of(test);
    std::string name = quoted_name(test.substr(own_file == file ? file.size() : 0));
    file = own_file;
    length += name.size();
    if (length > room && !names.empty()) break;
    names.push_back(std::move(name));
  }
  if (names.size() < tests.size())
    names.push_back(format_count(std::ssize(tests) - std::ssize(names)) + " more");
  return printable(joined_with_and(names));
}

std::string in_tests(const std::vector<std::string>& tests, bool one_of, std::size_t room) {
  return (one_of ? "in one of " : "in ") + list_tests(tests, room);
}

// Tests of one package have it named once, after them all.
std::string in_tests_of(const FindingGroup& group) {
  const Finding& lead = group.lead();
  const std::size_t room = is_by_finaliser(lead.fate) ? kRoomForTestsToFix : kRoomForTests;
  const bool has_package = !lead.packages.empty() && !lead.packages.begin()->second.empty();
  const std::string package = has_package ? full_test_name("", *lead.packages.begin()->second.begin()) : "";
  std::vector<std::string> tests = group.tests;
  if (!std::ranges::all_of(tests, [&](const std::string& test) { return test.ends_with(package); }))
    return in_tests(tests, lead.one_of, room);
  for (std::string& test : tests) test.resize(test.size() - package.size());
  return printable(in_tests(tests, lead.one_of, room) + shorten(package, kLongestName));
}

std::string at_place(const Place& place) { return "at " + quoted_name(describe_frame(place.frame)); }

// "3 handles: file /x/log, at connect (db.py:7)".
std::string thing_left(const Finding& finding, const Place* place, const SummaryColours& paint) {
  const std::string amount = amount_of(finding);
  std::string text =
      (amount.empty() ? "" : paint.bold(amount) + ": ") + printable(shorten(finding.what, kLongestWhat));
  if (const std::string fate = fate_of(finding); !fate.empty()) text += ", " + fate;
  return place ? text + ", " + at_place(*place) : text;
}

}  // namespace

std::string SummaryColours::styled(std::string_view style, std::string_view text) const {
  return enabled ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
}

std::string SummaryColours::operator()(Tone tone, std::string_view text) const {
  constexpr std::array kStyles{"2", "1;32", "1;33", "1;31"};
  return styled(kStyles.at(static_cast<std::size_t>(tone)), text);
}

std::vector<SummaryLine> summary_entry(const FindingGroup& group, std::string_view directory,
                                       const SummaryColours& paint) {
  const Finding& lead = group.lead();
  const bool is_note = lead.severity == Severity::note;
  const std::vector<Place> places = places_of(lead, directory);
  const Badge badge = badge_of(lead.severity);
  std::vector<SummaryLine> lines{
      {Detail::essential, fmt::format("  {} {}", paint(badge.tone, fmt::format("{:<7}", badge.word)),
                                      thing_left(lead, places.empty() ? nullptr : &places.front(), paint))}};
  const auto add = [&](Detail detail, const std::string& text) {
    if (is_note && detail == Detail::essential) {
      lines.front().text += ", " + text;
    } else {
      lines.push_back({detail, fmt::format("{:10}{}", "", text)});
    }
  };

  for (const Finding& finding : std::span(group.findings).subspan(1)) {
    const std::vector<Place> own = places_of(finding, directory);
    const bool is_elsewhere = !own.empty() && (places.empty() || own.front().frame != places.front().frame);
    add(Detail::essential, "with " + thing_left(finding, is_elsewhere ? &own.front() : nullptr, paint));
  }
  if (!group.tests.empty()) add(Detail::essential, in_tests_of(group));
  if (!victims_of(lead).empty())
    add(Detail::essential, "which harmed " + list_tests(lead.victims, kRoomForTests));
  const std::vector<std::string> holders = holders_of(group);
  for (std::size_t i = 0; i < std::min(holders.size(), kMostHoldersInSummary); ++i)
    add(i == 0 ? Detail::essential : Detail::optional,
        "held by " + printable(shorten(holders[i], kLongestWhat)));
  for (std::size_t i = 1; i < std::min(places.size(), kMostPlacesInSummary); ++i) {
    const Place& place = places[i];
    const std::string tests =
        place.tests.empty()
            ? ""
            : ", " + in_tests(full_test_names(place.tests, lead.packages), lead.one_of, kLongestName / 2);
    add(i <= 2 ? Detail::useful : Detail::optional,
        fmt::format("{} of them {}{}", format_count(place.count), at_place(place), tests));
  }
  // A note's first line has said what its fate was.
  if (!lead.evidence.empty() && (!is_note || fate_of(lead).empty()))
    add(Detail::useful, paint.dim(printable(lead.evidence)));
  if (!lead.advice.empty() && !is_note)
    add(lead.severity == Severity::fatal ? Detail::useful : Detail::optional,
        paint.dim(printable(lead.advice)));
  return lines;
}

}  // namespace leakwatch
