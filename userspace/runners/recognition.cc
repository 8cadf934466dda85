#include "runners/recognition.h"

#include <algorithm>
#include <array>

#include "model/text.h"
#include "runners/runtime.h"

namespace leakwatch {
namespace {

constexpr std::array kInterpreters{"python*", "pypy*", "node", "nodejs", "ruby*", "perl*", "bash", "sh"};

// Where the script or the module is named; 0 if the program runs none.
std::size_t script_position(std::span<const std::string> arguments) {
  const std::string_view program = base_name(arguments.front());
  if (std::ranges::none_of(kInterpreters, [&](const char* name) { return glob_match(name, program); }))
    return 0;
  const Runtime& runtime = runtime_of({.path = std::string(program)});
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    if (word == "-c" || word == "-e" || word == "--test") break;
    if (!word.starts_with('-')) return i;
    if (runtime.takes_value(word)) ++i;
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

bool is_runner_worker(std::span<const std::string> arguments) {
  if (arguments.empty()) return false;
  const std::vector<RunnerRule>& rules = runtime_of({.path = arguments.front()}).rules;
  return std::ranges::any_of(rules, [&](const RunnerRule& rule) {
    return rule.is_worker && glob_match(rule.invocation, invocation_of(arguments));
  });
}

std::optional<RunnerRule> recognise_runner(std::span<const std::string> arguments) {
  if (arguments.empty()) return std::nullopt;
  const std::string invocation = invocation_of(arguments);
  std::optional<RunnerRule> by_arguments;  // a rule that names the program is surer
  for (const Runtime& runtime : known_runtimes()) {
    for (const RunnerRule& rule : runtime.rules) {
      if (!glob_match(rule.invocation, invocation)) continue;
      if (!rule.invocation.starts_with("* ")) return rule;
      by_arguments = rule;
    }
  }
  if (by_arguments) return by_arguments;
  for (const Runtime& runtime : known_runtimes()) {
    for (const RunnerRule& rule : runtime.program_rules) {
      if (glob_match(rule.invocation, base_name(arguments.front()))) return rule;
    }
  }
  return std::nullopt;
}

}  // namespace leakwatch
