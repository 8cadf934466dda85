#pragma once

#include "runners/runner.h"

namespace leakwatch {

// The crate or the integration test that cargo built the program from.
std::string cargo_target(const Program& program);

Runner libtest_runner();
Runner nextest_runner();

}  // namespace leakwatch
