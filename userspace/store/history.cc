#include "store/history.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "store/runs.h"
#include "store/test_rows.h"

namespace leakwatch {
namespace {

// A part of a name has no index, so the search for one is kept to the latest runs.
constexpr std::size_t kRunsSearched = 20;
constexpr std::size_t kNamesSuggested = 5;

Result<std::vector<HistoryEntry>> entries_of_test(Database& database, const std::vector<Run>& runs,
                                                  const std::string& name, std::size_t limit) {
  const std::string select = fmt::format(
      "SELECT {} FROM tests INDEXED BY tests_by_name WHERE name = ? AND run = (SELECT number FROM runs WHERE "
      "id = ?)",
      test_columns());
  std::vector<HistoryEntry> entries;
  for (auto run = runs.begin(); run != runs.end() && entries.size() < limit; ++run) {
    std::optional<HistoryEntry> entry;
    const auto read = database.run(select, {name, run->id}, [&](const Row& row) {
      return read_test(row).map([&](const Test& test) {
        if (!entry) entry = {.run = *run, .finished = true};
        entry->usage.add(test);
        entry->finished = entry->finished && test.finished;
      });
    });
    if (!read) return fail(read.error());
    if (entry) entries.push_back(std::move(*entry));
  }
  std::ranges::reverse(entries);
  return entries;
}

Result<std::string> complete_test_name(Database& database, const std::vector<Run>& runs,
                                       const std::string& part) {
  std::set<std::string> names;
  for (std::size_t i = 0; i < std::min(runs.size(), kRunsSearched) && names.size() < 2; ++i) {
    const auto read = database.run(
        "SELECT DISTINCT name FROM tests WHERE run = (SELECT number FROM runs WHERE id = ?) AND instr(name, "
        "?) LIMIT ?",
        {runs[i].id, part, std::int64_t{kNamesSuggested}}, [&](const Row& row) -> Result<> {
          names.emplace(row.text(0));
          return {};
        });
    if (!read) return fail(read.error());
  }
  if (names.size() == 1) return *names.begin();
  if (names.empty()) {
    return fail(fmt::format("no recorded run has a test called '{}'", printable(part)),
                "`leakwatch report --format json` lists the tests of a run");
  }
  return fail(fmt::format("more than one test has '{}' in its name", printable(part)),
              fmt::format("such as {}", fmt::join(names, ", ")));
}

}  // namespace

Result<TestHistory> load_history(Database& database, const Viewer& viewer, const std::string& name,
                                 const RunFilter& filter, std::size_t limit) {
  return list_runs(database, viewer, SIZE_MAX, filter).and_then([&](const std::vector<Run>& runs) {
    const auto history_of = [&](const std::string& test) {
      return entries_of_test(database, runs, test, limit).map([&](std::vector<HistoryEntry> entries) {
        find_level_shifts(entries);
        return TestHistory{test, std::move(entries)};
      });
    };
    auto history = history_of(name);
    if (!history || !history->entries.empty()) return history;
    return complete_test_name(database, runs, name).and_then(history_of);
  });
}

}  // namespace leakwatch
