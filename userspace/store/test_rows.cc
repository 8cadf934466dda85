#include "store/test_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "codec/report.h"
#include "store/stored_json.h"

namespace leakwatch {
namespace {

template <typename Figure>
using Column = std::pair<const char*, Figure Test::*>;

constexpr std::array<Column<double>, 4> kTimes{{{"start_seconds", &Test::start_seconds},
                                                {"seconds", &Test::seconds},
                                                {"cpu_seconds", &Test::cpu_seconds},
                                                {"wait_seconds", &Test::wait_seconds}}};

constexpr std::array<Column<std::int64_t>, 16> kCounts{{
    {"start_bytes", &Test::start_bytes},
    {"end_bytes", &Test::end_bytes},
    {"peak_bytes", &Test::peak_bytes},
    {"kept_bytes", &Test::kept_bytes},
    {"start_handles", &Test::start_handles},
    {"end_handles", &Test::end_handles},
    {"handles_opened", &Test::handles_opened},
    {"handles_closed", &Test::handles_closed},
    {"handles_left", &Test::handles_left},
    {"threads_started", &Test::threads_started},
    {"threads_left", &Test::threads_left},
    {"processes_started", &Test::processes_started},
    {"processes_left", &Test::processes_left},
    {"zombies_left", &Test::zombies_left},
    {"minor_faults", &Test::minor_faults},
    {"major_faults", &Test::major_faults},
}};

constexpr std::size_t kOtherColumns = 6;
constexpr std::int64_t kMostTestsReserved = 1'000'000;

std::string insert_statement(std::string_view table) {
  std::string places = "?, ?";
  for (std::size_t i = 0; i < kOtherColumns + kTimes.size() + kCounts.size(); ++i) places += ", ?";
  return fmt::format("INSERT INTO {} (run, position, {}) VALUES ({})", table, test_columns(), places);
}

Result<> insert_test(Database& database, const std::string& insert, std::int64_t run_number,
                     std::int64_t position, const Test& test) {
  const std::string timeline = test.timeline.empty() ? "" : dump(test.timeline);
  std::vector<SqlValue> values{run_number,
                               position,
                               test.name,
                               test.outcome,
                               std::int64_t{test.finished},
                               test.parent ? SqlValue(std::int64_t{*test.parent}) : nullptr,
                               std::int64_t{test.pid},
                               timeline.empty() ? nullptr : SqlValue(timeline)};
  for (const auto& [name, field] : kTimes) values.emplace_back(test.*field);
  for (const auto& [name, field] : kCounts) values.emplace_back(test.*field);
  return database.run(insert, values);
}

}  // namespace

const std::string& test_columns() {
  static const std::string columns = [] {
    std::string names = "name, outcome, finished, parent, pid, timeline";
    for (const auto& [name, field] : kTimes) names.append(", ").append(name);
    for (const auto& [name, field] : kCounts) names.append(", ").append(name);
    return names;
  }();
  return columns;
}

Result<> insert_tests(Database& database, std::string_view table, std::int64_t run_number,
                      const std::vector<Test>& tests) {
  const std::string insert = insert_statement(table);
  for (std::int64_t position = 0; const Test& test : tests) {
    if (auto inserted = insert_test(database, insert, run_number, position++, test); !inserted)
      return inserted;
  }
  return {};
}

Result<> load_tests(Database& database, std::string_view table, std::int64_t run_number, Report& report) {
  report.tests.reserve(std::clamp<std::int64_t>(report.run.test_count, 0, kMostTestsReserved));
  const auto take = [&](const Row& row) {
    return read_test(row).map([&](Test test) { report.tests.push_back(std::move(test)); });
  };
  return database.run(fmt::format("SELECT {} FROM {} WHERE run = ? ORDER BY position", test_columns(), table),
                      {run_number}, take);
}

Result<Test> read_test(const Row& row) {
  Test test{.name = std::string(row.text(0)),
            .finished = row.integer(2) != 0,
            .outcome = std::string(row.text(1)),
            .pid = static_cast<int>(row.integer(4))};
  if (!row.is_null(3)) test.parent = row.integer(3);
  int column = kOtherColumns;
  for (const auto& [name, field] : kTimes) test.*field = row.real(column++);
  for (const auto& [name, field] : kCounts) test.*field = row.integer(column++);
  if (row.is_null(5)) return test;
  return decode_stored<std::vector<Point>>(row.text(5)).map([&](std::vector<Point> timeline) {
    test.timeline = std::move(timeline);
    return std::move(test);
  });
}

}  // namespace leakwatch
