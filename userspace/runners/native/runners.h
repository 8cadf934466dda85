#pragma once

#include "runners/runner.h"

namespace leakwatch {

// A filter that ends so matches no further test, and says that the program is being run for `--confirm`.
inline constexpr std::string_view kGtestRepeatSign = ":leakwatch.repeat";

Runner bazel_runner();
Runner ctest_runner();
Runner googletest_runner();

}  // namespace leakwatch
