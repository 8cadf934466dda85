#pragma once

#include <string_view>
#include <vector>

namespace leakwatch {

// Globs that a frame must both match.
struct FramePattern {
  std::string_view file = "*";
  std::string_view function = "*";
};

// A process that a runtime or a build tool keeps for itself, and that no test can end.
struct HelperProcess {
  std::string_view command;  // a glob
  int pipes = 0;             // how many the process that started it keeps open to it
};

struct Advice {
  std::string_view thing;  // a glob of "TYPE TARGET", such as "tcp listener *"
  std::string_view text;
  FramePattern through;  // a frame that its origin must have
};

// What a process waits for once its main program has ended.
enum class ExitRule { at_once, joins_threads, drains_event_loop };

struct WorkerOption {
  std::string_view runner;
  std::string_view option;  // the number of workers is put straight after it
};

// What tells a runtime's own doing from a suite's, and how a leak is fixed in it. Each runtime's
// folder has them in conventions.cc.
struct Conventions {
  std::vector<HelperProcess> helpers;
  std::vector<std::string_view> reserved_handles;  // globs of "TYPE TARGET": it keeps one of each for good
  std::vector<std::string_view> start_up_handles;  // likewise: those that it opens as it loads code

  std::vector<FramePattern> runner_frames;   // its test runners, and our adapter
  std::vector<FramePattern> library_frames;  // where other people's code is kept, even inside a project
  std::vector<FramePattern> runtime_frames;  // the interpreter and the standard library

  std::vector<Advice> advice;  // the first that matches is given

  ExitRule exit_rule = ExitRule::at_once;
  std::vector<WorkerOption> worker_options;
};

// Of any runtime, since a build tool's helper may be written in another language. Null for other commands.
const HelperProcess* find_helper(std::string_view command);

}  // namespace leakwatch
