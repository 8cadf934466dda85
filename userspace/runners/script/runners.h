#pragma once

#include "runners/runner.h"

namespace leakwatch {

Runner bats_runner();
Runner prove_runner();

}  // namespace leakwatch
