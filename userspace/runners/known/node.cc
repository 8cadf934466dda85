#include <unistd.h>

#include "runners/injection.h"
#include "runners/known/all.h"

namespace leakwatch {
namespace {

// `node --test` starts `node [FLAGS] FILE` for each file, with a variable that its children inherit.
std::string node_test_file(const Launch& launch) {
  const auto is_worker = [](const Program& program) {
    return !variable_of(program, "NODE_TEST_CONTEXT").empty();
  };
  const auto& words = launch.program.arguments;
  const bool is_file = is_worker(launch.program) && !is_worker(launch.parent) && runs(launch.parent, "node*");
  return is_file && !words.empty() ? words.back() : "";
}

void inject_node(Injection& injection) {
  const std::string preload = injection.path_of("node/preload.cjs");
  if (injection.can_be_an_option(preload, R_OK))
    injection.append("NODE_OPTIONS", ' ', "--require=" + preload);
}

// A runner that is a script named `name`, or `name`.js and the like.
std::string node_script(const Launch& launch, const std::string& name) {
  return runs(launch.program, "node*") && (runs(launch.program, name) || runs(launch.program, name + ".*js"))
             ? name
             : "";
}

}  // namespace

Runner node_test_runner() {
  return {.name = "node:test",
          .process_test = node_test_file,
          .resolution = "file",
          .finer = kUseAdapters,
          .variables = {"NODE_TEST_CONTEXT"},
          .inject = inject_node};
}

Runner jest_runner() {
  return {"Jest", [](const Launch& launch) { return node_script(launch, "jest"); }, "process", kUseAdapters};
}

Runner vitest_runner() {
  return {"Vitest", [](const Launch& launch) { return node_script(launch, "vitest"); }, "process",
          kUseAdapters};
}

Runner mocha_runner() {
  return {"Mocha", [](const Launch& launch) { return node_script(launch, "mocha"); }, "process",
          kUseAdapters};
}

}  // namespace leakwatch
