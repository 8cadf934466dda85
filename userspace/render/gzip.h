#pragma once

#include <string>
#include <string_view>

#include "model/result.h"

namespace leakwatch {

Result<std::string> gzip(std::string_view bytes);

}  // namespace leakwatch
