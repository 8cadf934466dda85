#include "symbolize/native/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "model/text.h"
#include "symbolize/native/rust_v0.h"

namespace leakwatch {
namespace {

// Rust's legacy scheme is C++'s, with a hash as the last name and with punctuation escaped.
std::optional<std::string_view> without_rust_hash(std::string_view name) {
  constexpr std::size_t kLength = std::string_view("::h0123456789abcdef").size();
  if (name.size() <= kLength) return std::nullopt;
  const auto hash = name.substr(name.size() - kLength);
  if (!hash.starts_with("::h") || !parse_integer<std::uint64_t>(hash.substr(3), 16)) return std::nullopt;
  return name.substr(0, name.size() - kLength);
}

std::string unescape_rust(std::string_view name) {
  static constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"_$LT$", "<"}, {"$LT$", "<"},  {"$GT$", ">"},  {"$LP$", "("},  {"$RP$", ")"},  {"$RF$", "&"},
      {"$BP$", "*"},  {"$C$", ","},   {"$u20$", " "}, {"$u5b$", "["}, {"$u5d$", "]"}, {"_$u7b$", "{"},
      {"$u7b$", "{"}, {"$u7d$", "}"}, {"$u3b$", ";"}, {"$u2b$", "+"}, {"..", "::"}};
  std::string plain;
  while (!name.empty()) {
    const auto* escape =
        std::ranges::find_if(kEscapes, [&](const auto& e) { return name.starts_with(e.first); });
    const bool escaped = escape != std::end(kEscapes);
    plain += escaped ? escape->second : name.substr(0, 1);
    name.remove_prefix(escaped ? escape->first.size() : 1);
  }
  return plain;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string name(symbol.substr(0, symbol.find('@')));  // read@@GLIBC_2.2.5
  if (auto rust = demangle_rust_v0(name)) return std::move(*rust);
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!plain) return name;
  const auto rust = without_rust_hash(plain.get());
  return rust ? unescape_rust(*rust) : plain.get();
}

}  // namespace leakwatch
