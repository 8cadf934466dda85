#include "runners/runtime.h"

#include <unistd.h>

#include <csignal>

#include "runners/injection.h"
#include "runners/printed_stacks.h"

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
  const std::string preload = injection.path_of("node/adapter/preload.cjs");
  if (!injection.can_be_an_option(preload, R_OK)) return;
  std::string& options = injection.append("NODE_OPTIONS", ' ', "--require=" + preload);
  if (injection.request().wants_stacks) options += "  --trace-sigint";  // as the adapter spells it
}

// A runner that is a script named `name`, or `name`.js and the like.
std::string node_script(const Launch& launch, const std::string& name) {
  return runs(launch.program, "node*") && (runs(launch.program, name) || runs(launch.program, name + ".*js"))
             ? name
             : "";
}

std::optional<std::string_view> interrupted_thread_in(std::string_view line) {
  if (line.starts_with("KEYBOARD_INTERRUPT")) return "main";
  return std::nullopt;
}

}  // namespace

Runtime node_runtime() {
  return {.name = "Node",
          .programs = {"node", "nodejs", "deno", "bun"},
          .is_interpreter = true,
          .has_collector = true,
          // A Worker that is left shows by its descriptors; its thread looks like any of libuv's.
          .own_threads = {"*"},
          .heap_limit_phrases = {"heap out of memory"},
          .stack_signal = SIGINT,
          .printed_thread = interrupted_thread_in,
          .printed_frame = at_frame_in,
          .runners = {{"node:test", node_test_file, "file", kUseAdapters, {"NODE_TEST_CONTEXT"}},
                      {"Jest", [](const Launch& launch) { return node_script(launch, "jest"); }, "process",
                       kUseAdapters},
                      {"Vitest", [](const Launch& launch) { return node_script(launch, "vitest"); },
                       "process", kUseAdapters},
                      {"Mocha", [](const Launch& launch) { return node_script(launch, "mocha"); }, "process",
                       kUseAdapters}},
          .rules = {{"node:test", "node* --test *"},
                    {"jest", "jest *"},
                    {"jest", "jest.js *"},
                    {"vitest", "vitest *"},
                    {"vitest", "vitest.mjs *"},
                    {"mocha", "mocha *"},
                    {"mocha", "mocha.js *"}},
          .inject = inject_node};
}

}  // namespace leakwatch
