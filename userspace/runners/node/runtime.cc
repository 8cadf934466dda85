#include "runners/runtime.h"

#include <unistd.h>

#include <csignal>

#include "model/text.h"
#include "runners/injection.h"
#include "runners/printed_stacks.h"

namespace leakwatch {
namespace {

// A runner starts `node [FLAGS] FILE` for each file, with a variable that the file's children inherit.
std::string node_file(const Launch& launch, std::string_view variable) {
  const auto is_worker = [&](const Program& program) { return !variable_of(program, variable).empty(); };
  const auto& words = launch.program.arguments;
  const bool is_file = is_worker(launch.program) && !is_worker(launch.parent) && runs(launch.parent, "node*");
  return is_file && !words.empty() ? words.back() : "";
}

// Before 22.17, Node does not start if its permission model hides a preload. permission.cjs does the
// same for the children of Node processes.
bool may_hide_preload(const Injection& injection) {
  std::string words = injection.value_of("NODE_OPTIONS");
  for (const std::string& word : injection.request().command) words.append(" ").append(word);
  const bool is_confined = contains(words, "--permission") || contains(words, "--experimental-permission");
  return is_confined && !contains(words, "--allow-fs-read=*") && !contains(words, "--allow-fs-read *");
}

void inject_node(Injection& injection) {
  const std::string preload = injection.path_of("node/adapter/preload.cjs");
  if (!injection.can_be_an_option(preload, R_OK)) return;
  if (may_hide_preload(injection)) {
    injection.add_notice(
        "Node's tests will not be told apart: under --permission its adapter needs --allow-fs-read=*");
    return;
  }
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
          .options_with_values = {"-r",
                                  "--require",
                                  "--import",
                                  "--loader",
                                  "--experimental-loader",
                                  "-C",
                                  "--conditions",
                                  "--env-file*",
                                  "--disable-warning",
                                  "--unhandled-rejections",
                                  "--experimental-config-file",
                                  "--allow-fs-*",
                                  "--test-reporter*",
                                  "--test-*-pattern",
                                  "--test-concurrency",
                                  "--test-timeout",
                                  "--test-shard",
                                  "--test-coverage-*",
                                  "--test-global-setup",
                                  "--*test-isolation"},
          .has_collector = true,
          // A Worker that is left shows by its descriptors; its thread looks like any of libuv's.
          .own_threads = {"*"},
          .heap_limit_phrases = {"heap out of memory"},
          .stack_signal = SIGINT,
          .printed_thread = interrupted_thread_in,
          .printed_frame = at_frame_in,
          .runners = {{"node:test",
                       [](const Launch& launch) { return node_file(launch, "NODE_TEST_CONTEXT"); },
                       "file",
                       kUseAdapters,
                       {"NODE_TEST_CONTEXT"}},
                      {"tap",
                       [](const Launch& launch) { return node_file(launch, "TAP_CHILD_ID"); },
                       "file",
                       "put its assertions in t.test(), and let `leakwatch run` inject its adapter",
                       {"TAP_CHILD_ID"}},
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
                    {"mocha", "mocha.js *"},
                    {"tap", "tap *"},
                    {"tape", "tape *"}},
          .inject = inject_node};
}

}  // namespace leakwatch
