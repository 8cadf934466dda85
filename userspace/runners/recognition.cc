#include "runners/recognition.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace leakwatch {
namespace {

// pytest under any other name is found at its first test. A rule lets its start-up be seen too.
constexpr std::array kRunnerRules = std::to_array<RunnerRule>({
    {"pytest", "pytest *"},
    {"pytest", "pytest-3 *"},
    {"pytest", "py.test *"},
    {"pytest", "* -u *-c import sys;exec(eval(sys.stdin.readline())) ", true},
    {"unittest", "unittest *"},
    {"ctest", "ctest *"},
    {"go test", "go test *"},
    {"cargo test", "cargo test *"},
    {"nextest", "cargo-nextest nextest run *"},
    {"node:test", "node* --test *"},
    {"jest", "jest *"},
    {"jest", "jest.js *"},
    {"vitest", "vitest *"},
    {"vitest", "vitest.mjs *"},
    {"mocha", "mocha *"},
    {"mocha", "mocha.js *"},
    {"junit", "java *org.junit.platform.console.ConsoleLauncher *"},
    {"junit", "java *junit-platform-console*"},
    {"junit", "java *surefirebooter*"},
    {"junit", "java *Gradle Test Executor *"},
    {"rspec", "rspec *"},
    {"prove", "prove *"},
    {"bats", "bats *"},
    {"cargo test", "cargo t *"},
    {"cargo test", "cargo +* test *"},
    {"go test", "*.test *-test.*"},
    {"rspec", "bundle exec rspec *"},
    {"minitest", "*_test.rb *"},
    {"minitest", "rake_test_loader.rb *"},
    {"bazel", "test-setup.sh *"},
    {"googletest", "* --gtest_*"},
});

constexpr std::array kTestProgramNames{"*_test", "*_tests",    "*-test", "*-tests", "*Test",
                                       "*Tests", "*unittest*", "test_*", "tests"};

constexpr std::array kInterpreters{"python*", "pypy*", "node", "nodejs", "ruby*", "perl*", "bash", "sh"};

// Where the script or the module is named; 0 if the program runs none.
std::size_t script_position(std::span<const std::string> arguments) {
  const std::string_view program = base_name(arguments.front());
  if (std::ranges::none_of(kInterpreters, [&](const char* name) { return glob_match(name, program); }))
    return 0;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (word == "-c" || word == "-e" || word == "--test") break;
    if (!word.starts_with('-')) return i;
    if (word == "-W" || word == "-X" || word == "-I" || word == "-r" || word == "--require") {
      if (word != "-I" || !program.starts_with("py")) ++i;  // it takes a value
    }
  }
  return 0;
}

}  // namespace

std::string invocation_of(std::span<const std::string> arguments) {
  if (arguments.empty()) return {};
  arguments = arguments.subspan(script_position(arguments));
  std::string invocation = std::string(base_name(arguments.front())) + ' ';
  for (const std::string& word : arguments.subspan(1)) invocation.append(word).append(" ");
  return invocation;
}

std::optional<RunnerRule> recognise_runner(std::span<const std::string> arguments) {
  const std::string invocation = invocation_of(arguments);
  for (const RunnerRule& rule : kRunnerRules) {
    if (glob_match(rule.invocation, invocation)) return rule;
  }
  // A GoogleTest program shows nothing as it starts but the name that custom gives it.
  const auto is_named = [&](const char* name) { return glob_match(name, base_name(arguments.front())); };
  if (!arguments.empty() && std::ranges::any_of(kTestProgramNames, is_named)) return RunnerRule{"googletest"};
  return std::nullopt;
}

}  // namespace leakwatch
