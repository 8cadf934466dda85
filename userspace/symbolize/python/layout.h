#pragma once

#include <optional>

#include "bpf/python_layout.h"
#include "model/result.h"
#include "symbolize/native/binary.h"

namespace leakwatch {

// Nothing if the binary holds no CPython, and an error if it holds one that is not known.
Result<std::optional<python_layout>> find_python(const Binary& binary);

// The layout with its addresses moved to where a process has them.
python_layout relocated(python_layout layout, Address load_bias);

}  // namespace leakwatch
