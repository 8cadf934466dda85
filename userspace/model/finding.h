#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/names.h"
#include "model/origin.h"
#include "model/stack.h"
#include "model/test_names.h"
#include "model/units.h"

namespace leakwatch {

enum class FindingKind {
  memory,
  handles,
  threads,
  processes,
  tmpfs,
  slope,
  death,
  ceiling,
  stall,
  limit,
  tasks,
  files,
  ports,
  containers
};
constexpr auto names(FindingKind) {
  return std::array{"memory",  "handles", "threads", "processes", "tmpfs", "slope", "death",
                    "ceiling", "stall",   "limit",   "tasks",     "files", "ports", "containers"};
}

// Things that are left one by one, so that a finding counts them.
constexpr bool is_counted(FindingKind kind) {
  return kind == FindingKind::handles || kind == FindingKind::threads || kind == FindingKind::processes ||
         kind == FindingKind::tasks;
}

// In rising order.
enum class Severity { note, suspect, leak, fatal };
constexpr auto names(Severity) { return std::array{"note", "suspect", "leak", "fatal"}; }

// What became of a thing that outlived its test.
enum class Fate {
  held,
  released_before_exit,  // after the last test, by a runner that did not say when it was done
  collected,             // only a collection that an adapter forced let go of it
  dropped,               // a finaliser closed it during the tests
  ended_late,            // a thread that ran on beside later tests, and ended by itself
};
constexpr auto names(Fate) {
  return std::array{"held", "released_before_exit", "collected", "dropped", "ended_late"};
}

constexpr bool is_by_finaliser(Fate fate) { return fate == Fate::collected || fate == Fate::dropped; }

// The part of a finding that one function made. The kind, pattern, function and file's name identify it
// across runs.
struct Cause {
  std::string pattern;
  Frame origin;  // the innermost frame outside the runtime and the runner; empty if unknown
  Frame caller;  // the innermost frame of the project's own code; empty if unknown
  std::int64_t count = 0;
  Bytes bytes = 0;
  std::vector<std::string> tests;  // empty where only the whole finding's are known
  OriginRef unnamed;               // not in JSON: attach_stacks turns it into the two frames
};

// Things of one kind that belong together, with every test that they come from.
struct Finding {
  FindingKind kind = FindingKind::memory;
  Severity severity = Severity::note;
  std::vector<std::string> tests;  // the culprits, worst first
  std::optional<std::int64_t> count;
  std::optional<Bytes> bytes;
  std::string what;     // one line that names the object, without the amount
  std::string subject;  // the cause with its varying parts folded: the same in the next run
  std::string advice;   // what to do next
  std::vector<Stack> stacks;
  bool one_of = false;                         // `tests` ran at once, and the evidence cannot tell them apart
  std::vector<std::string> victims;            // tests that suffered from it
  std::optional<std::string> allowed_because;  // the reason given by the allowance that covers it
  std::string evidence;           // one sentence on why it has its severity, where the amount does not say
  std::optional<bool> confirmed;  // whether it grew when its test was repeated; absent if it was not repeated
  std::vector<std::string> held_by;  // chains of references that keep it alive, each from a root
  std::vector<Cause> causes;         // heaviest first
  Fate fate = Fate::held;
  TestPackages packages;             // of `tests`
  std::vector<OriginShare> origins;  // not in JSON: the agent turns them into `stacks`
};

// The subject of each `limit` finding of a full disk begins so.
inline constexpr std::string_view kFullDiskSubject = "ENOSPC";

// Whether it says why the job failed or hung, which is what its reader has come for.
inline bool broke_the_job(const Finding& finding) {
  return finding.severity == Severity::fatal ||
         (finding.severity > Severity::note &&
          (!finding.victims.empty() || finding.kind == FindingKind::stall));
}

inline std::vector<std::string> full_test_names(const Finding& finding) {
  return full_test_names(finding.tests, finding.packages);
}

}  // namespace leakwatch
