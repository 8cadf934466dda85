#pragma once

#include "runners/runner.h"

namespace leakwatch {

Runner go_test_runner();

}  // namespace leakwatch
