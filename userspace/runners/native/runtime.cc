#include "runners/runtime.h"

#include "runners/native/runners.h"

namespace leakwatch {

Runtime native_runtime() {
  return {.name = "native",
          .runners = {bazel_runner(), ctest_runner(), googletest_runner()},
          .rules = {{"ctest", "ctest *"}, {"bazel", "test-setup.sh *"}, {"googletest", "* --gtest_*"}},
          // A GoogleTest program shows nothing as it starts but the name that custom gives it.
          .program_rules = {{"googletest", "*_test"},
                            {"googletest", "*_tests"},
                            {"googletest", "*-test"},
                            {"googletest", "*-tests"},
                            {"googletest", "*Test"},
                            {"googletest", "*Tests"},
                            {"googletest", "*unittest*"},
                            {"googletest", "test_*"},
                            {"googletest", "tests"}}};
}

}  // namespace leakwatch
