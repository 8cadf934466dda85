#pragma once

#include <string>
#include <string_view>

namespace leakwatch {

// In lower-case hexadecimal.
std::string sha256_of(std::string_view bytes);

}  // namespace leakwatch
