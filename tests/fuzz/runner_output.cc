// What runners print, set and execute, mixed with markers, from the probes' events to the verdict.
// An input is a script. Each line is a letter, a digit that picks a process, and text with | for a newline.
#include <algorithm>

#include "correlate/run_state.h"
#include "judge/findings/judge.h"
#include "runners/printed_stacks.h"
#include "runners/recognition.h"
#include "support/target.h"

namespace leakwatch {
namespace {

Program program_of(std::string_view command) {
  Program program;
  for (const std::string_view word : split(command, ' ')) {
    const bool is_variable = program.arguments.empty() && contains(word, "=");
    (is_variable ? program.variables : program.arguments).push_back(repair_utf8(word));
  }
  if (!program.arguments.empty()) program.path = program.arguments.front();
  recognise_runner(program.arguments);
  return program;
}

decltype(Event::what) event_of(char letter, int pid, const std::string& text) {
  const auto number = static_cast<int>(text.size());
  const Levels levels{.memory_bytes = number * kMiB, .handles = number};
  const auto heard = [&](Channel channel) {
    return Boundary{.levels = levels, .caller_pid = pid, .channel = channel, .text = text};
  };
  switch (letter) {
    case 'm': return heard(Channel::marker);
    case 'p': return heard(Channel::pytest_environment);
    case 'n': return heard(Channel::thread_named);
    case 'e': return heard(Channel::thread_ending);
    case 'x': return Executed{program_of(text), levels};
    case 'f': return Forked{.levels = levels, .parent_pid = 1 + number, .parent_tid = 1 + number};
    case 'q': return Exited{.ending = {EndingKind::exited, number}};
    case 't': return ThreadStarted{pid};
    case 'j': return ThreadEnded{};
    case 'w': return ThreadWoke{number % 2 == 0};
    case 'h': return HandleSeen{number, {"file", repair_utf8(text)}};
    case 'g': return HandleGone{number};
    case 's': return MemoryTaken{text.size() * kMiB, 64 * kMiB};
    default: return heard(Channel::output);
  }
}

}  // namespace

void fuzz(std::string_view input) {
  RunState state(Run{}, 0s);
  Nanos now{};
  state.apply({now, 1, 1, 1, Adopted{{.program = {.path = "/bin/suite"}}}});
  for (const std::string_view line : split(input, '\n')) {
    if (line.size() < 2) continue;
    std::string text(line.substr(2));
    std::ranges::replace(text, '|', '\n');
    const int pid = 1 + (line[1] & 3);
    const int tid = pid + 100 * (line[1] >> 2 & 3);
    state.apply({now += 30ms, 1, pid, tid, event_of(line[0], pid, text)});
  }
  const Report report = judge_run(state.facts(now), {});
  for (int index = 0; const Test& test : report.tests) {
    expect(is_utf8(test.name), "a test's name is UTF-8");
    expect(test.parent.value_or(-1) < index++, "a test began after the one around it");
  }
  for (const Runtime& runtime : known_runtimes()) parse_printed_stacks(input, runtime, 1);
}

}  // namespace leakwatch
