#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace leakwatch {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string_view base_name(std::string_view path);

// Empty pieces are dropped.
std::vector<std::string_view> split(std::string_view text, char separator);

// The whole of `text` as a number.
template <typename Integer>
std::optional<Integer> parse_integer(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Spells each byte that is not UTF-8 as \xNN. Text from a watched process passes through this
// on its way in, so every string in the model is valid UTF-8.
std::string repair_utf8(std::string_view text);

// Makes text inert on one line of a terminal or a CI log: controls, bidirectional overrides and
// the openings of log commands are spelled as escapes. Use it on whatever a user or a test wrote.
std::string printable(std::string_view text);

// At most `limit` code points, with an ellipsis in place of the middle.
std::string shorten(std::string_view text, std::size_t limit);

// `*` matches any run of characters and `?` any one. Brackets are literal, as test names use them.
bool glob_match(std::string_view pattern, std::string_view text);

}  // namespace leakwatch
