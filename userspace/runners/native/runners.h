#pragma once

#include "runners/runner.h"

namespace leakwatch {

Runner bazel_runner();
Runner ctest_runner();
Runner googletest_runner();

}  // namespace leakwatch
