#pragma once

#include <CLI/CLI.hpp>

#include "store/run_filter.h"

namespace leakwatch {

void add_filter_flags(CLI::App& command, RunFilter& filter);

void add_limit_flag(CLI::App& command, std::size_t& limit, const std::string& help);

// Each row of a table of the shared store costs a request, so it has a limit even without that flag.
std::size_t rows_wanted(std::size_t limit_flag, bool is_shared_table);
// Empty unless that limit was reached.
std::string line_on_more_rows(std::size_t shown, std::size_t wanted, std::size_t limit_flag);

}  // namespace leakwatch
