#pragma once

#include <optional>

#include "kernel/python_file.h"
#include "symbolize/native/binary.h"

namespace leakwatch {

// Nothing if the binary holds no CPython, or one before 3.7.
std::optional<EnvironmentCalls> find_environment_calls(const Binary& binary);

}  // namespace leakwatch
