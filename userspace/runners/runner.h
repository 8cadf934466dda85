#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.h"
#include "model/runner_signals.h"
#include "runners/cue.h"

// A runner is one file in known/, listed in runner.cc. It fills in whichever parts of a Runner it needs.
namespace leakwatch {

class Injection;

// A program that has just been executed, and that of the process which started it.
struct Launch {
  const Program& program;
  const Program& parent;
};

// Follows one process's own signals.
class Reader {
 public:
  virtual ~Reader() = default;
  virtual void hear(const Boundary& boundary, int tid, std::vector<Cue>& cues) = 0;
  virtual void hear_exit(std::vector<Cue>& /*cues*/) {}
};

struct Runner {
  std::string_view name;

  // Where a whole process is one test: its name, or nothing for any other process. Any resolution but
  // "test" only stands in for the tests inside, and gives way if they are seen.
  std::string (*process_test)(const Launch&) = nullptr;
  std::string_view resolution = "test";
  std::string_view finer;                   // how to see inside
  std::vector<std::string_view> variables;  // those that process_test reads

  // Where it prints a line for each test: a reader, or null for a program that cannot be this runner.
  std::unique_ptr<Reader> (*reader)(const Program&) = nullptr;
  std::vector<std::string_view> phrases;  // as RunnerSignals has them
  std::string_view opens_test_threads;

  // Where it needs an adapter. Runners that share one leave this to the first of them.
  void (*inject)(Injection&) = nullptr;
};

std::span<const Runner> known_runners();
RunnerSignals runner_signals();

inline constexpr std::string_view kUseAdapters =
    "let `leakwatch run` inject its adapter, or set the variables that `leakwatch env` prints";

// The first argument that matches a glob, or nothing.
std::string_view find_argument(const Program& program, std::string_view pattern);

// The argument that follows the first to match, or nothing.
std::string_view argument_after(const Program& program, std::string_view pattern);

// Whether the program, or the script that its interpreter was given, has a name that matches.
bool runs(const Program& program, std::string_view name_pattern);

std::string_view variable_of(const Program& program, std::string_view name);

}  // namespace leakwatch
