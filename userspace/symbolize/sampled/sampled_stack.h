#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "symbolize/python/code.h"
#include "symbolize/sampled/code_map.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {

struct PythonCall {
  std::shared_ptr<const PythonCode> code;
  std::int64_t offset = 0;
};

// The code that took some memory or opened a descriptor, as a stack that has not been unwound yet.
// Of the copied stack it keeps only what unwinding reads: addresses of code, and of the stack itself.
// That is about a tenth, and none of the program's data.
struct SampledStack {
  int pid = 0;
  std::vector<PythonCall> python;  // innermost first
  std::vector<MappedCode> code;    // the mappings that `words` point into; empty if there is no native part
  Registers registers{};
  std::vector<std::pair<std::uint16_t, Address>> words;  // by their index from the stack pointer

  // The same for two samples that took the same path through the same process.
  std::uint64_t fingerprint = 0;

  NativeSample native_sample() const;
};

SampledStack sample_stack(const CodeMap& map, const Registers& registers, std::string_view stack,
                          std::vector<PythonCall> python);

// The C library, the loader and the Python interpreter, whose frames add nothing to Python's own.
bool is_beneath_python(std::string_view path);

}  // namespace leakwatch
