#include "model/text.h"

#include <fmt/core.h>

namespace leakwatch {
namespace {

struct CodePoint {
  char32_t value = 0;
  std::size_t length = 0;  // 0 where the bytes are not UTF-8
};

CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc2 || lead > 0xf4) return {};
  const std::size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
  if (text.size() < length) return {};
  char32_t value = lead & (0x7f >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return {};
    value = value << 6 | (text[i] & 0x3f);
  }
  const bool overlong = (length == 3 && value < 0x800) || (length == 4 && value < 0x10000);
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (overlong || surrogate || value > 0x10ffff) return {};
  return {value, length};
}

bool is_control(char32_t c) { return c < 0x20 || (c >= 0x7f && c <= 0x9f); }

// Line separators, and the marks that make a terminal reorder text.
bool is_layout_mark(char32_t c) {
  return c == 0x200e || c == 0x200f || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

// GitHub obeys "::" at the start of a line and "##[" anywhere; Azure and TeamCity have their own.
bool opens_log_command(std::string_view rest, bool at_line_start) {
  return (at_line_start && rest.starts_with("::")) || rest.starts_with("##[") || rest.starts_with("##vso[") ||
         rest.starts_with("##teamcity[");
}

std::string hex_escape(char byte) { return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte)); }

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlank = " \t\r\n";
  const auto first = text.find_first_not_of(kBlank);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlank) - first + 1);
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t length = std::min(text.find(separator), text.size());
    if (length > 0) pieces.push_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::string repair_utf8(std::string_view text) {
  std::string repaired;
  repaired.reserve(text.size());
  while (!text.empty()) {
    const std::size_t length = first_code_point(text).length;
    if (length == 0) {
      repaired += hex_escape(text.front());
    } else {
      repaired += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return repaired;
}

std::string printable(std::string_view text) {
  std::string inert;
  inert.reserve(text.size());
  bool at_line_start = true;
  while (!text.empty()) {
    const auto [value, length] = first_code_point(text);
    if (length == 0 || opens_log_command(text, at_line_start)) {
      inert += hex_escape(text.front());
    } else if (is_control(value)) {
      inert += hex_escape(static_cast<char>(value));
    } else if (is_layout_mark(value)) {
      inert += fmt::format("\\u{:04x}", static_cast<unsigned>(value));
    } else {
      inert += text.substr(0, length);
    }
    // Runners strip Unicode spaces too, so only visible ASCII is known to end the margin.
    at_line_start = at_line_start && (value == ' ' || value >= 0x80);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return inert;
}

std::string shorten(std::string_view text, std::size_t limit) {
  std::vector<std::size_t> starts;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] & 0xc0) != 0x80) starts.push_back(i);
  }
  if (starts.size() <= limit) return std::string(text);
  if (limit == 0) return {};
  const std::size_t head = (limit - 1) / 2;
  const std::size_t tail = limit - 1 - head;
  const std::string_view ending = tail == 0 ? "" : text.substr(starts[starts.size() - tail]);
  return fmt::format("{}…{}", text.substr(0, starts[head]), ending);
}

bool glob_match(std::string_view pattern, std::string_view text) {
  std::size_t p = 0;
  std::size_t t = 0;
  std::size_t star = std::string_view::npos;
  std::size_t resume = 0;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      resume = t;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      t += pattern[p++] == '?' ? std::max<std::size_t>(first_code_point(text.substr(t)).length, 1) : 1;
    } else if (star != std::string_view::npos) {
      p = star + 1;
      t = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

}  // namespace leakwatch
