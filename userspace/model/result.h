#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>

namespace leakwatch {

struct Error {
  std::string message;  // what went wrong
  std::string hint;     // what to do about it, if anything can be done
  int code = 0;         // errno, where a system call failed
};

template <typename T = void>
using Result = tl::expected<T, Error>;

inline tl::unexpected<Error> fail(Error error) { return tl::unexpected(std::move(error)); }

inline tl::unexpected<Error> fail(std::string message, std::string hint = {}) {
  return fail(Error{std::move(message), std::move(hint)});
}

// "cannot open /x: Permission denied", from "cannot open /x".
inline tl::unexpected<Error> fail_errno(std::string_view action, int code = errno) {
  return fail(Error{std::string(action) + ": " + std::generic_category().message(code), {}, code});
}

}  // namespace leakwatch
