#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/event.h"
#include "model/stack.h"
#include "runners/conventions.h"
#include "runners/recognition.h"
#include "runners/runner.h"

namespace leakwatch {

class Injection;

// All that is known of one language's runtime.
struct Runtime {
  std::string_view name;
  std::vector<std::string_view> programs;  // globs, as are the titles below
  bool is_interpreter = false;
  std::vector<std::string_view> options_with_values;  // the word after one of these is not its script

  // What it does by itself, so that no test is blamed for it.
  bool has_collector = false;                        // what it holds may be garbage
  std::vector<std::string_view> own_threads;         // the titles of its workers
  bool reuses_threads = false;                       // an ended thread lingers, and is renamed for the next
  std::vector<std::string_view> heap_limit_phrases;  // its last words when its heap is full

  // How it prints its stacks: on which signal, what comes last, and what a line of them may hold.
  int stack_signal = 0;
  std::vector<std::string_view> stack_end_phrases;  // without one, it exits when it has printed them
  std::optional<std::string_view> (*printed_thread)(std::string_view line) = nullptr;
  std::optional<Frame> (*printed_frame)(std::string_view line, std::string_view previous) = nullptr;

  std::vector<Runner> runners;
  std::vector<RunnerRule> rules;          // how the service knows its runners as they start
  std::vector<RunnerRule> program_rules;  // globs of a program's name alone, tried when no rule matches
  void (*inject)(Injection&) = nullptr;   // adds its adapter to the environment
  Conventions conventions;

  bool takes_value(std::string_view option) const;
  bool owns_thread(std::string_view title) const;
};

// The first is the native one.
std::span<const Runtime> known_runtimes();

// A program that matches none is native. Its runner, where one is known, tells even under another name.
const Runtime& runtime_of(const Program& program, std::string_view runner = {});

}  // namespace leakwatch
