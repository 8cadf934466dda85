#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.h"
#include "model/runner_signals.h"
#include "runners/test_boundary.h"

// A runner is listed by its Runtime, in that runtime's folder. It fills in whichever parts of a Runner it
// needs.
namespace leakwatch {

// A program that has just been executed, and that of the process which started it.
struct Launch {
  const Program& program;
  const Program& parent;
};

// Follows one process's own signals.
class OutputParser {
 public:
  virtual ~OutputParser() = default;
  virtual void parse(const Boundary& signal, int tid, std::vector<TestBoundary>& boundaries) = 0;
  virtual void parse_exit(std::vector<TestBoundary>& /*boundaries*/) {}
};

struct Runner {
  std::string_view name;

  // Where a whole process is one test: its name, or nothing for any other process. Any resolution but
  // "test" only stands in for the tests inside, and gives way if they are seen.
  std::string (*process_test)(const Launch&) = nullptr;
  std::string_view resolution = "test";
  std::string_view finer;                   // how to see inside
  std::vector<std::string_view> variables;  // those that process_test reads

  // Where it prints a line for each test: a parser, or null for a program that cannot be this runner.
  std::unique_ptr<OutputParser> (*parser)(const Program&) = nullptr;
  std::vector<std::string_view> phrases;  // as RunnerSignals has them
  std::string_view opens_test_threads;

  bool counts_as_test = false;  // its files or targets are what its users call tests, so a gate counts them

  // Where a test's name is unique only within its program: what to call that program.
  std::string (*package)(const Program&) = nullptr;

  std::string_view unchecked_by_parser;  // what a run cannot see where its tests were known by their output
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
