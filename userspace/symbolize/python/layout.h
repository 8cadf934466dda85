#pragma once

#include <optional>
#include <string_view>

#include "bpf/python_layout.h"
#include "model/result.h"
#include "symbolize/native/binary.h"

namespace leakwatch {

// Whether a file's name suggests that it holds the interpreter: python3.12, libpython3.12.so.1.0.
bool is_named_like_python(std::string_view path);

// Nothing if the binary holds no CPython, and an error if it holds one that is not known.
Result<std::optional<python_layout>> find_python(const Binary& binary);

// The layout with its addresses moved to where a process has them.
python_layout relocated(python_layout layout, Address load_bias);

}  // namespace leakwatch
