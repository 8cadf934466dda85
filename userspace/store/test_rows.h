#pragma once

#include <string>

#include "model/report.h"
#include "store/database.h"

// A test as a row of the `tests` table.
namespace leakwatch {

Result<> insert_test(Database& database, std::int64_t run_number, std::int64_t position, const Test& test);

// What to select for read_test, which takes it from the start of a row.
const std::string& test_columns();
Result<Test> read_test(const Row& row);

}  // namespace leakwatch
