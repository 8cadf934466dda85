#include "render/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "codec/json.h"
#include "codec/report.h"
#include "render/json.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

// Only the commits between two runs can be blamed, so both ends are named.
std::string latest_change(std::span<const HistoryEntry> entries) {
  const auto lasts = [](const HistoryEntry& entry) {
    return std::ranges::any_of(entry.shifts, &LevelShift::lasted);
  };
  const bool any_lasts = std::ranges::any_of(entries, lasts);
  for (std::size_t i = entries.size(); i-- > 1;) {
    if (any_lasts ? !lasts(entries[i]) : entries[i].shifts.empty()) continue;
    const Run& run = entries[i].run;
    const Run& previous = entries[i - 1].run;
    std::string where = "in run " + literal(run.id);
    if (!run.job.commit.empty() && run.job.commit == previous.job.commit) {
      where += ", with no new commit";
    } else if (!run.job.commit.empty()) {
      where = "at commit " + commit_of(run.job);
      if (!previous.job.commit.empty()) where += " (the run before was at " + commit_of(previous.job) + ")";
    }
    return fmt::format("It last changed {}: {}.", where, shifts_of(entries[i]));
  }
  return entries.size() == 1 ? "It has run once."
                             : fmt::format("It has not changed in {}.", count_of(std::ssize(entries), "run"));
}

}  // namespace

std::string shifts_of(const HistoryEntry& entry) {
  std::vector<std::string> parts;
  for (const LevelShift& shift : entry.shifts) {
    const auto format = shift.figure.ends_with("_bytes") ? format_size : format_count;
    const std::string_view word =
        shift.figure == "peak_bytes" ? "rise" : shift.figure.substr(0, shift.figure.find('_'));
    parts.push_back(fmt::format("{} {} → {}{}", word, format(shift.before), format(shift.after),
                                shift.lasted ? "" : " for one run"));
  }
  return joined_with_and(parts);
}

Document describe_history(std::string_view test, std::span<const HistoryEntry> entries) {
  Table table{
      .columns = {"Began (UTC)", "Run", "Branch", "Commit", "Rise", "Kept", "Handles left", "Change"}};
  for (const HistoryEntry& entry : std::views::reverse(entries)) {
    std::string change = shifts_of(entry);
    if (!entry.finished) change += change.empty() ? "did not finish" : "; did not finish";
    table.rows.push_back({{utc_date(entry.run.started_at).substr(0, 16)},
                          {linked_literal(entry.run.id, entry.run.job.url)},
                          {literal(entry.run.job.branch, 30)},
                          {commit_of(entry.run.job)},
                          size_cell(entry.usage.peak_bytes),
                          size_cell(entry.usage.kept_bytes),
                          count_cell(entry.usage.handles_left),
                          {change}});
  }
  Document document{.title = literal(test, 1000), .story = {latest_change(entries)}};
  document.add_table("Runs", table);
  return document;
}

std::string history_json(std::string_view test, std::span<const HistoryEntry> entries) {
  Json runs = Json::array();
  for (const HistoryEntry& entry : std::views::reverse(entries)) {
    Json changes = Json::array();
    for (const LevelShift& shift : entry.shifts) {
      changes.push_back({{"figure", shift.figure},
                         {"before", shift.before},
                         {"after", shift.after},
                         {"lasted", shift.lasted}});
    }
    runs.push_back({{"run", entry.run},
                    {"finished", entry.finished},
                    {"peak_bytes", entry.usage.peak_bytes},
                    {"kept_bytes", entry.usage.kept_bytes},
                    {"handles_left", entry.usage.handles_left},
                    {"changes", std::move(changes)}});
  }
  return dump({{"schema", kSchemaVersion}, {"test", test}, {"runs", std::move(runs)}}, 1) + '\n';
}

}  // namespace leakwatch
