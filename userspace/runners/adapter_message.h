#pragma once

#include <optional>
#include <string>

#include "model/stack.h"

namespace leakwatch {

// A marker that is no boundary: something that only the runtime knows. docs/markers.md has the grammar.
struct AdapterMessage {
  enum class Verb { origin, holder, left, gone, freed, dropped, unrepeated };
  enum class Subject {
    none,
    handle,
    next_closed_handle,
    thread,
    calling_thread,
    last_started_thread,
    memory
  };

  Verb verb = Verb::origin;
  Subject subject = Subject::none;
  int number = 0;    // the descriptor, or the thread's id
  std::string name;  // of the test; for a thread's origin, of the thread
  std::string text;  // what was left or dropped, a chain of references, or a reason
  std::string type;  // "goroutine", "timer", "file"…
  std::string id;    // by which `gone` finds what was `left`
  Stack stack;
  Bytes bytes = 0;
  int count = 1;
  bool unowned = false;  // no test is known to have caused it
  bool late = false;     // it ran on beside later tests, and then ended
  bool daemon = false;   // the runtime does not wait for this thread when it exits
  bool bounded = false;  // the holder has a limit on its size
};

}  // namespace leakwatch
