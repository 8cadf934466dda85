#include "runners/rust/runners.h"

namespace leakwatch {
namespace {

// nextest executes itself, and then, in the same process, `BINARY --exact NAME --nocapture`.
std::string nextest_test(const Launch& launch) {
  if (!runs(launch.parent, "cargo-nextest") || runs(launch.program, "cargo-nextest")) return {};
  return std::string(argument_after(launch.program, "--exact"));
}

}  // namespace

Runner nextest_runner() { return {.name = "cargo-nextest", .process_test = nextest_test}; }

}  // namespace leakwatch
