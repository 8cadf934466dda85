#include "runners/native/runners.h"

namespace leakwatch {

Runner bazel_runner() {
  return {.name = "Bazel",
          .process_test =
              [](const Launch& launch) {
                // Whatever the target starts inherits the variable.
                const std::string_view target = variable_of(launch.program, "TEST_TARGET");
                const bool is_label = target.starts_with("//") || target.starts_with('@');
                const bool inherited = target == variable_of(launch.parent, "TEST_TARGET");
                return std::string(is_label && !inherited ? target : "");
              },
          .resolution = "target",
          .finer = "pass the variables that `leakwatch env` prints with --test_env, or use the marker",
          .variables = {"TEST_TARGET"},
          .counts_as_test = true};
}

}  // namespace leakwatch
