#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/names.h"
#include "model/origin.h"
#include "model/stack.h"
#include "model/units.h"

namespace leakwatch {

enum class FindingKind { memory, handles, threads, processes, tmpfs, slope, death, ceiling, stall, limit };
constexpr auto names(FindingKind) {
  return std::array{"memory", "handles", "threads", "processes", "tmpfs",
                    "slope",  "death",   "ceiling", "stall",     "limit"};
}

// In rising order.
enum class Severity { note, suspect, leak, fatal };
constexpr auto names(Severity) { return std::array{"note", "suspect", "leak", "fatal"}; }

// One cause, with every test that it comes from.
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
  std::vector<OriginShare> origins;            // not in JSON: the agent turns them into `stacks`
};

}  // namespace leakwatch
