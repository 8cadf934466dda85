#pragma once

#include <span>
#include <string>
#include <string_view>

namespace leakwatch {

// "did you mean 'x'?" for the choice nearest to `word`, followed by all of them.
std::string suggest(std::string_view word, std::span<const std::string_view> choices);

}  // namespace leakwatch
