#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace leakwatch {

// A symbol of Rust's v0 scheme, which begins "_R", as Rust's own short backtraces spell it. A name of over
// 1,000 bytes ends in an ellipsis. The grammar is in the rustc book, under "v0 Symbol Format".
std::optional<std::string> demangle_rust_v0(std::string_view symbol);

}  // namespace leakwatch
