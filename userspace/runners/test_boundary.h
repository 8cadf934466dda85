#pragma once

#include <optional>
#include <string>

#include "model/malloc_heap.h"
#include "model/units.h"

namespace leakwatch {

// A process's heap, as its runtime or its allocator counts it.
struct HeapReading {
  Bytes live_bytes = 0;
  Bytes earlier_bytes = 0;          // the most of its rise that can date from before the previous boundary
  std::optional<Bytes> pool_bytes;  // what the allocator holds from the kernel, in use or free
  bool has_garbage = false;         // no collection came just before
  bool loaded_code = false;         // modules were imported since the previous reading
};

// What a runner's signal means, whichever runner gave it.
struct TestBoundary {
  enum class Verb {
    begin,
    end,
    pause,       // the test waits for its turn
    resume,      // the test of that name that paused, or else the one that last ended, goes on
    spawn,       // the next process that this one starts is the test
    ready,       // this process's tests will be announced, so no file or process need stand for them
    collecting,  // an adapter is about to force a collection
    collected,
    reading,  // of the heap, and nothing else
    done,     // the runner has torn everything down; exit hooks have not run
  };

  Verb verb = Verb::begin;
  std::string name;
  std::string outcome;
  std::string runner;        // who says so, where that is known
  bool on_thread = false;    // the test is what this thread and the threads that it starts do
  bool parallel = false;     // it runs beside the running tests, but for one whose name it extends
  bool may_be_echo = false;  // a process that only passes on another's output would say the same
  bool repeat = false;       // `--confirm` is running the test again
  std::optional<HeapReading> heap;
  std::optional<int> tasks;    // how many are alive, at the end of a repeat
  std::string package;         // within which the name is unique
  std::string_view unchecked;  // the runner's sentence on what this kind of signal cannot show
  Allocator allocator = Allocator::usual;
};

// Whether `name` is that of a subtest of `parent`: "TestA/case" or "a test > a subtest".
inline bool extends_name(std::string_view name, std::string_view parent) {
  if (!name.starts_with(parent)) return false;
  name.remove_prefix(parent.size());
  return name.starts_with('/') || name.starts_with(" > ");
}

}  // namespace leakwatch
