#pragma once

#include <CLI/CLI.hpp>

#include "store/run_filter.h"

namespace leakwatch {

void add_filter_flags(CLI::App& command, RunFilter& filter);

}  // namespace leakwatch
