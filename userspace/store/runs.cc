#include "store/runs.h"

#include <fmt/core.h>

#include "codec/report.h"
#include "model/text.h"
#include "store/stored_json.h"
#include "store/test_rows.h"

namespace leakwatch {
namespace {

constexpr std::size_t kRunsSuggested = 5;

// The positions of each package's tests. A column would not be in an older store that is opened only to read.
using PackagePositions = std::map<std::string, std::vector<std::size_t>>;

PackagePositions package_positions(const std::vector<Test>& tests) {
  PackagePositions positions;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    if (!tests[i].package.empty()) positions[tests[i].package].push_back(i);
  }
  return positions;
}

void restore_packages(const PackagePositions& packages, std::vector<Test>& tests) {
  for (const auto& [package, positions] : packages) {
    for (const std::size_t position : positions) {
      if (position < tests.size()) tests[position].package = package;
    }
  }
}

// By a test's position, and for the same reason.
using ContainerPeaks = std::map<std::size_t, Bytes>;

ContainerPeaks container_peaks(const std::vector<Test>& tests) {
  ContainerPeaks peaks;
  for (std::size_t i = 0; i < tests.size(); ++i) {
    if (tests[i].container_peak_bytes > 0) peaks[i] = tests[i].container_peak_bytes;
  }
  return peaks;
}

void restore_container_peaks(const ContainerPeaks& peaks, std::vector<Test>& tests) {
  for (const auto& [position, bytes] : peaks) {
    if (position < tests.size()) tests[position].container_peak_bytes = bytes;
  }
}

std::string detail_of(const Report& report) {
  return dump({{"container_peaks", container_peaks(report.tests)},
               {"containers", report.containers},
               {"files", report.files},
               {"findings", report.findings},
               {"leftovers", report.leftovers},
               {"packages", package_positions(report.tests)},
               {"processes", report.processes},
               {"shared_memory", report.shared_memory},
               {"timeline", report.timeline},
               {"unused_allowances", report.unused_allowances},
               {"workers", report.workers}});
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
    return number.and_then(
        [&](std::int64_t row) { return insert_tests(database, "tests", row, report.tests); });
  });
}

Result<std::vector<Run>> list_runs(Database& database, const Viewer& viewer, std::size_t limit,
                                   const std::function<bool(const Run&)>& wanted) {
  std::vector<Run> runs;
  const auto take = [&](const Row& row) -> Result<> {
    if (runs.size() == limit) return fail("enough");
    return decode_stored<Run>(row.text(0)).map([&](Run run) {
      if (!wanted || wanted(run)) runs.push_back(std::move(run));
    });
  };
  const auto read = database.run("SELECT run FROM runs WHERE ? OR uid = ? ORDER BY started_at DESC",
                                 {std::int64_t{may_read_all(viewer)}, std::int64_t{viewer.uid}}, take);
  if (!read && runs.size() < limit) return fail(read.error());
  return runs;
}

Result<Report> load_report(Database& database, const Viewer& viewer, const std::string& id) {
  const auto run = find_run(database, viewer, id);
  if (!run) return fail(run.error());

  Report report;
  const auto take = [&](const Row& row) {
    return decode_stored<Report>(row.text(1)).and_then([&](Report detail) {
      report = std::move(detail);
      report.run = *run;
      return load_tests(database, "tests", row.integer(0), report).map([&] {
        restore_packages(decode_stored<PackagePositions>(row.text(2)).value_or(PackagePositions()),
                         report.tests);
        restore_container_peaks(decode_stored<ContainerPeaks>(row.text(3)).value_or(ContainerPeaks()),
                                report.tests);
      });
    });
  };
  return database
      .run(
          "SELECT number, detail, ifnull(json_extract(detail, '$.packages'), '{}'), "
          "ifnull(json_extract(detail, '$.container_peaks'), '[]') FROM runs WHERE id = ?",
          {run->id}, take)
      .map([&] { return std::move(report); });
}

}  // namespace leakwatch
