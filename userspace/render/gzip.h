#pragma once

#include <string>
#include <string_view>

#include "model/units.h"

namespace leakwatch {

Result<std::string> gzip(std::string_view bytes);

// An error says what the bytes are instead, as in "is cut short".
Result<std::string> gunzip(std::string_view packed, Bytes limit_bytes);

}  // namespace leakwatch
