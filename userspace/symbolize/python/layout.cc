#include "symbolize/python/layout.h"

#include <fmt/core.h>

#include <algorithm>

namespace leakwatch {
namespace {

// offsetof() over each version's headers, on 64-bit Linux. From 3.13 the interpreter publishes the first
// three itself, and they may move within a version.
// clang-format off
constexpr python_layout kLayouts[] = {
//       minor  interpreter   thread       frame               code                     text
    {0, 0, 10,  32, 0,  8,   176, 24, -1,  24, 32, 96,  0, 0,  112, 104, 40, 120,   0,  48, 72},
    {0, 0, 11,  40, 0, 16,   152, 56,  8,  48, 32, 56,  0, 0,  128, 112, 72, 136, 184,  48, 72},
    {0, 0, 12,  40, 0, 72,   136, 56,  0,   8,  0, 56, 70, 3,  128, 112, 68, 136, 192,  40, 56},
    {0, 0, 13,   0, 0,  0,   152, 72, -1,   8,  0, 56, 70, 3,  128, 112, 68, 136, 200,  40, 56},
    {0, 0, 14,   0, 0,  0,   152, 72, -1,   8,  0, 56, 74, 3,  128, 112, 68, 136, 208,  40, 56},
    {0, 0, 15,   0, 0,  0,   176, 72, -1,   8,  0, 56, 74, 3,  128, 112, 68, 136, 208,  40, 56},
};
// clang-format on

// The start of _Py_DebugOffsets, which is the start of _PyRuntime.
struct PublishedOffsets {
  char cookie[8];
  std::uint64_t version, free_threaded;
  std::uint64_t runtime_size, runtime_finalizing, runtime_interpreters;
  std::uint64_t interpreter_size, interpreter_id, interpreter_next, interpreter_threads;
};

auto unknown_python(std::string_view which) {
  return fail(fmt::format("no Python frames: {} is not known (CPython 3.10 to 3.15 are)", which));
}

Result<python_layout> layout_for_version(const Binary& binary) {
  // Py_Version came with 3.11, and PyGC_Enable with 3.10.
  const auto symbol = binary.symbol("Py_Version");
  if (!symbol && binary.symbol("PyGC_Enable")) return kLayouts[0];
  if (!symbol) return unknown_python("a Python before 3.10");

  const auto version = read_value<std::uint32_t>(binary.initial_memory(), *symbol).value_or(0);
  const unsigned major = version >> 24;
  const unsigned minor = (version >> 16) & 0xff;
  const auto* known = std::ranges::find(kLayouts, minor, &python_layout::minor_version);
  if (major != 3 || known == std::end(kLayouts))
    return unknown_python(fmt::format("Python {}.{}", major, minor));
  const bool before_candidate = (version & 0xf0) < 0xc0;
  if (before_candidate) return unknown_python(fmt::format("a pre-release of Python 3.{}", minor));
  return *known;
}

Result<> read_published_offsets(const Binary& binary, python_layout& layout) {
  const auto offsets = read_value<PublishedOffsets>(binary.initial_memory(), layout.runtime_address);
  if (!offsets || std::string_view(offsets->cookie, 8) != "xdebugpy") return unknown_python("this build");
  if (offsets->free_threaded) return unknown_python("a free-threaded build");
  layout.runtime_interpreters = offsets->runtime_interpreters;
  layout.interpreter_next = offsets->interpreter_next;
  layout.interpreter_threads = offsets->interpreter_threads;
  return {};
}

}  // namespace

Result<std::optional<python_layout>> find_python(const Binary& binary) {
  // A program that links libpython may have copies of its data symbols, but not of its functions.
  const auto code_type = binary.symbol("PyEval_EvalCode") ? binary.symbol("PyCode_Type") : std::nullopt;
  if (!code_type) return std::nullopt;
  auto layout = layout_for_version(binary);
  if (!layout) return fail(layout.error());
  layout->runtime_address = binary.symbol("_PyRuntime").value_or(0);
  layout->code_type_address = *code_type;
  if (layout->minor_version >= 13) {
    if (auto read = read_published_offsets(binary, *layout); !read) return fail(read.error());
  }
  return *layout;
}

python_layout relocated(python_layout layout, Address load_bias) {
  layout.runtime_address += load_bias;
  layout.code_type_address += load_bias;
  return layout;
}

}  // namespace leakwatch
