#pragma once

#include <string_view>

namespace leakwatch {

std::string_view version();

}  // namespace leakwatch
