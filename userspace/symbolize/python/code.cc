#include "symbolize/python/code.h"

#include <limits>

#include "model/text.h"

namespace leakwatch {
namespace {

// 3.10 has pairs of (length in bytes, change of line).
std::optional<std::int64_t> line_from_pairs(std::string_view table, std::int64_t line, std::int64_t offset) {
  constexpr int kNoLine = -128;
  for (; table.size() >= 2; table.remove_prefix(2)) {
    const auto change = static_cast<std::int8_t>(table[1]);
    if (change != kNoLine) line += change;
    offset -= static_cast<std::uint8_t>(table[0]);
    if (offset < 0) return change == kNoLine ? std::nullopt : std::optional(line);
  }
  return std::nullopt;
}

// Six bits to a byte, lowest first, and the sign in the lowest bit.
std::optional<std::int64_t> signed_python_varint(std::string_view bytes) {
  std::int64_t value = 0;
  for (std::size_t i = 0; i < bytes.size() && i < 6; ++i) {
    value |= std::int64_t{bytes[i] & 0x3f} << (6 * i);
    if (!(bytes[i] & 0x40)) return (value & 1) ? -(value >> 1) : value >> 1;
  }
  return std::nullopt;
}

// From 3.11 an entry begins with 1ffffnnn: its form, and one less than the two-byte units it covers.
// No other byte has the top bit.
std::optional<std::int64_t> line_from_entries(std::string_view table, std::int64_t line,
                                              std::int64_t offset) {
  enum Form { same_line = 10, no_columns = 13, long_form = 14, no_line = 15 };
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (!(table[i] & 0x80)) continue;
    const int form = (table[i] >> 3) & 0xf;
    if (form == no_columns || form == long_form) {
      const auto change = signed_python_varint(table.substr(i + 1));
      if (!change) break;
      line += *change;
    } else if (form > same_line && form < no_columns) {
      line += form - same_line;
    }
    offset -= 2 * ((table[i] & 7) + 1);
    if (offset < 0) return form == no_line ? std::nullopt : std::optional(line);
  }
  return std::nullopt;
}

void append_code_point(std::string& text, std::uint32_t point) {
  const int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  constexpr std::uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[following] | (point >> (6 * following)));
  for (int i = following - 1; i >= 0; --i) text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
}

}  // namespace

Frame python_frame(const PythonCode& code, std::int64_t offset) {
  const auto decode_line = code.minor_version == 10 ? line_from_pairs : line_from_entries;
  // Before its first instruction, a frame points just in front of it.
  const auto line = offset < 0 ? code.first_line : decode_line(code.line_table, code.first_line, offset);
  Frame frame{code.name, code.file};
  if (line > 0 && line <= std::numeric_limits<int>::max()) frame.line = static_cast<int>(*line);
  return frame;
}

std::string python_text(std::string_view characters, unsigned width) {
  if (width != 1 && width != 2 && width != 4) return {};
  std::string text;
  for (; characters.size() >= width; characters.remove_prefix(width)) {
    std::uint32_t point = 0;
    characters.copy(reinterpret_cast<char*>(&point), width);
    append_code_point(text, point);
  }
  return repair_utf8(text);
}

}  // namespace leakwatch
