#include "symbolize/native/demangle.h"

#include <cxxabi.h>

#define HAVE_DECL_BASENAME 1  // or libiberty declares it again, differently
#include <libiberty/demangle.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "model/text.h"

namespace leakwatch {
namespace {

// A v0 symbol refers back to its own parts, so a short one can have a name of any length.
constexpr std::size_t kLongestRustName = 1000;

struct NameTooLong {};

// libiberty has a buffer to free after a part that it decoded from Punycode, so it is left at a later one.
void append_part(const char* part, std::size_t size, void* name) {
  const bool is_ascii = std::all_of(part, part + size, [](unsigned char byte) { return byte < 0x80; });
  if (static_cast<std::string*>(name)->append(part, size).size() > kLongestRustName && is_ascii)
    throw NameTooLong();
}

std::optional<std::string> demangle_rust(const std::string& symbol) {
  std::string name;
  try {
    return rust_demangle_callback(symbol.c_str(), 0, append_part, &name) ? std::optional(name) : std::nullopt;
  } catch (const NameTooLong&) {
    return repair_utf8(name.substr(0, kLongestRustName)) + "…";
  }
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find('@')));  // read@@GLIBC_2.2.5
  // Rust's legacy scheme is a part of C++'s, so it is tried first.
  if (auto rust = demangle_rust(name)) return std::move(*rust);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

}  // namespace leakwatch
