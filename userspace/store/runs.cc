#include "store/runs.h"

#include <fmt/core.h>

#include "codec/json.h"
#include "codec/report.h"
#include "model/text.h"
#include "store/test_rows.h"

namespace leakwatch {
namespace {

constexpr std::size_t kRunsSuggested = 5;

std::string detail_of(const Report& report) {
  return dump({{"findings", report.findings},
               {"processes", report.processes},
               {"shared_memory", report.shared_memory},
               {"timeline", report.timeline},
               {"unused_allowances", report.unused_allowances}});
}

}  // namespace

Result<Run> find_run(Database& database, const Viewer& viewer, const std::string& id) {
  const auto matches =
      list_runs(database, viewer, id.empty() ? 1 : 2, [&](const Run& run) { return run.id.starts_with(id); });
  if (!matches) return fail(matches.error());
  if (matches->size() == 1) return matches->front();
  if (matches->size() > 1) return fail(fmt::format("more than one run's id starts with '{}'", printable(id)));

  std::string recent;
  for (const Run& run : list_runs(database, viewer, kRunsSuggested).value_or(std::vector<Run>()))
    recent += " " + run.id;
  if (recent.empty()) return fail("no run has been recorded", "start one: leakwatch run -- COMMAND");
  return fail(fmt::format("there is no run '{}'", printable(id)), "the latest are" + recent);
}

Result<> save_report(Database& database, const Report& report) {
  const Run& run = report.run;
  return database.transaction([&]() -> Result<> {
    const auto number = database.run("DELETE FROM runs WHERE id = ?", {run.id}).and_then([&] {
      return database.integer(
          "INSERT INTO runs (id, uid, started_at, run, detail) VALUES (?, ?, ?, ?, ?) RETURNING number",
          {run.id, std::int64_t{run.uid}, run.started_at, dump(run), detail_of(report)});
    });
    if (!number) return fail(number.error());
    for (std::int64_t position = 0; const Test& test : report.tests) {
      if (auto inserted = insert_test(database, *number, position++, test); !inserted) return inserted;
    }
    return {};
  });
}

Result<std::vector<Run>> list_runs(Database& database, const Viewer& viewer, std::size_t limit,
                                   const std::function<bool(const Run&)>& wanted) {
  std::vector<Run> runs;
  const auto take = [&](const Row& row) -> Result<> {
    if (runs.size() == limit) return fail("enough");
    return decode_text<Run>(row.text(0)).map([&](Run run) {
      if (!wanted || wanted(run)) runs.push_back(std::move(run));
    });
  };
  const auto read = database.run("SELECT run FROM runs WHERE ? OR uid = ? ORDER BY started_at DESC",
                                 {std::int64_t{viewer.sees_all}, std::int64_t{viewer.uid}}, take);
  if (!read && runs.size() < limit) return fail(read.error());
  return runs;
}

Result<Report> load_report(Database& database, const Viewer& viewer, const std::string& id) {
  const auto run = find_run(database, viewer, id);
  if (!run) return fail(run.error());

  Report report;
  const auto take_detail = [&](const Row& row) {
    return decode_text<Report>(row.text(0)).map([&](Report detail) { report = std::move(detail); });
  };
  const auto take_test = [&](const Row& row) {
    return read_test(row).map([&](Test test) { report.tests.push_back(std::move(test)); });
  };
  const std::string tests =
      fmt::format("SELECT {} FROM tests WHERE run = (SELECT number FROM runs WHERE id = ?) ORDER BY position",
                  test_columns());
  return database.run("SELECT detail FROM runs WHERE id = ?", {run->id}, take_detail)
      .and_then([&] { return database.run(tests, {run->id}, take_test); })
      .map([&] {
        report.run = *run;
        return std::move(report);
      });
}

}  // namespace leakwatch
