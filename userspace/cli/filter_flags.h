#pragma once

#include <CLI/CLI.hpp>

#include "store/run_filter.h"

namespace leakwatch {

void add_filter_flags(CLI::App& command, RunFilter& filter);

void add_limit_flag(CLI::App& command, std::size_t& limit, const std::string& help);

}  // namespace leakwatch
