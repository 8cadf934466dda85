#include "runners/rust/runners.h"

namespace leakwatch {
namespace {

// nextest executes itself, and then, in the same process, `BINARY --exact NAME --nocapture`.
std::string nextest_test(const Launch& launch) {
  if (!runs(launch.parent, "cargo-nextest") || runs(launch.program, "cargo-nextest")) return {};
  return std::string(argument_after(launch.program, "--exact"));
}

constexpr std::string_view kNextestBinary = "NEXTEST_BINARY_ID";

std::string nextest_package(const Program& program) {
  const std::string_view id = variable_of(program, kNextestBinary);
  return id.empty() ? cargo_target(program) : std::string(id);
}

}  // namespace

Runner nextest_runner() {
  return {.name = "cargo-nextest",
          .process_test = nextest_test,
          .variables = {kNextestBinary},
          .package = nextest_package};
}

}  // namespace leakwatch
