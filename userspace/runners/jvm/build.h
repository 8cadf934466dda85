#pragma once

#include <string>

#include "model/result.h"

namespace leakwatch {

// Compiles the adapter in `sources` with the JDK at hand, unless that has been done.
Result<> build_jvm_adapter(const std::string& sources);

}  // namespace leakwatch
