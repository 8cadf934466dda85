#pragma once

#include <vector>

#include "bpf/python_layout.h"
#include "model/stack.h"
#include "symbolize/image.h"

namespace leakwatch {

struct PythonThread {
  Address thread_pointer = 0;
  std::vector<Frame> frames;
  bool complete = true;
};

// The stack of every thread of every interpreter, from the memory of a process that is not running.
// Each object's type is checked, so a layout that does not fit gives no frames rather than wrong ones.
std::vector<PythonThread> read_python_threads(const python_layout& layout, const Memory& memory);

}  // namespace leakwatch
