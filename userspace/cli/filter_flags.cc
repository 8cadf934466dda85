#include "cli/filter_flags.h"

#include <fmt/core.h>

#include <ctime>

#include "cli/options.h"
#include "model/text.h"

namespace leakwatch {
namespace {

// An age, or a moment in UTC. A date alone stands for `seconds_into_day` of it.
Result<double> parse_moment(const std::string& text, double seconds_into_day) {
  if (const auto age = parse_duration(text)) {
    return to_seconds(std::chrono::system_clock::now().time_since_epoch() - *age);
  }
  for (const std::string_view clock : {"", "T%H:%M", "T%H:%M:%S", " %H:%M", " %H:%M:%S"}) {
    std::tm parts{};
    const char* rest = ::strptime(text.c_str(), fmt::format("%Y-%m-%d{}", clock).c_str(), &parts);
    if (!rest || !(trim(rest).empty() || trim(rest) == "Z" || trim(rest) == "UTC")) continue;
    const int day = parts.tm_mday;
    const std::time_t time = ::timegm(&parts);
    if (parts.tm_mday == day && time >= 0)
      return static_cast<double>(time) + (clock.empty() ? seconds_into_day : 0);
  }
  return fail(fmt::format("'{}' is not an age or a date", printable(text)), "write it like 7d or 2026-09-21");
}

Result<std::vector<Verdict>> parse_verdicts(const std::string& text) {
  std::vector<Verdict> verdicts;
  for (const std::string_view word : split(text, ',')) {
    const auto verdict = from_name<Verdict>(to_lower(trim(word)));
    if (!verdict) {
      return fail(fmt::format("'{}' is not a verdict", printable(word)),
                  "use stopped, died, no_tests, leaks, suspect or clean");
    }
    verdicts.push_back(*verdict);
  }
  return verdicts;
}

}  // namespace

void add_filter_flags(CLI::App& command, RunFilter& filter) {
  const auto start = [](const std::string& text) { return parse_moment(text, 0); };
  const auto end = [](const std::string& text) { return parse_moment(text, 86400); };
  command.add_option("--repository", filter.repository, "Only runs of this repository")->type_name("GLOB");
  command.add_option("--branch", filter.branch, "Only runs of this branch")->type_name("GLOB");
  add_parsed_option(command, "--verdict", filter.verdicts, parse_verdicts,
                    "Only runs with one of these verdicts")
      ->type_name("V[,V...]");
  add_parsed_option(command, "--since", filter.since, start,
                    "Only runs that began after: 7d, or 2026-09-21 in UTC")
      ->type_name("WHEN");
  add_parsed_option(command, "--until", filter.until, end, "Only runs that began before")->type_name("WHEN");
}

void add_limit_flag(CLI::App& command, std::size_t& limit, const std::string& help) {
  add_parsed_option(command, "--limit", limit, parse_count, help)->type_name("N");
}

std::size_t rows_wanted(std::size_t limit_flag, bool is_shared_table) {
  constexpr std::size_t kSharedRowsShown = 50;
  return is_shared_table && limit_flag == SIZE_MAX ? kSharedRowsShown : limit_flag;
}

std::string line_on_more_rows(std::size_t shown, std::size_t wanted, std::size_t limit_flag) {
  return shown == wanted && wanted < limit_flag
             ? fmt::format("These are the newest {}. --limit N shows more.\n", shown)
             : "";
}

}  // namespace leakwatch
