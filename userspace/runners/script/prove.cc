#include "runners/script/runners.h"

namespace leakwatch {
namespace {

// Test::Harness runs `perl [FLAGS] FILE.t`, under prove or `make test`.
std::string prove_file(const Launch& launch) {
  const bool by_harness =
      runs(launch.parent, "prove") || !find_argument(launch.parent, "-MTest::Harness").empty();
  const auto& words = launch.program.arguments;
  return by_harness && !words.empty() && words.back().ends_with(".t") && !runs(launch.program, "prove")
             ? words.back()
             : "";
}

}  // namespace

Runner prove_runner() {
  return {.name = "prove",
          .process_test = prove_file,
          .resolution = "file",
          .finer = "mark each subtest, as docs/markers.md shows",
          .counts_as_test = true};
}

}  // namespace leakwatch
