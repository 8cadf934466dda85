#pragma once

#include "runners/runner.h"

namespace leakwatch {

Runner libtest_runner();
Runner nextest_runner();

}  // namespace leakwatch
