#pragma once

#include <string>

#include "model/report.h"
#include "store/database.h"

// Tests as the rows of `table`, which is `tests` or has its columns.
namespace leakwatch {

Result<> insert_tests(Database& database, std::string_view table, std::int64_t run_number,
                      const std::vector<Test>& tests);
Result<> load_tests(Database& database, std::string_view table, std::int64_t run_number, Report& report);

// What to select for read_test, which takes it from the start of a row.
const std::string& test_columns();
Result<Test> read_test(const Row& row);

}  // namespace leakwatch
