#pragma once

#include "runners/runner.h"

namespace leakwatch {

Runner bats_runner();
Runner bazel_runner();
Runner ctest_runner();
Runner go_test_runner();
Runner googletest_runner();
Runner jest_runner();
Runner junit_runner();
Runner libtest_runner();
Runner minitest_runner();
Runner mocha_runner();
Runner nextest_runner();
Runner node_test_runner();
Runner prove_runner();
Runner rspec_runner();
Runner unittest_runner();
Runner vitest_runner();

}  // namespace leakwatch
