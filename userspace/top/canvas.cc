#include "top/canvas.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cwchar>

#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::array<std::string_view, 9> kBlockLevels{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
constexpr std::array<std::string_view, 5> kAsciiLevels{" ", "_", ".", ":", "#"};
constexpr Glyphs kUnicodeGlyphs{"…", "▾", "▸", "├", "└", "│", "|", "─", " · ", kBlockLevels};
constexpr Glyphs kAsciiGlyphs{"~", "-", "+", "|", "`", "|", "|", "-", ", ", kAsciiLevels};

struct Letter {
  char32_t value;
  std::size_t bytes;
};

// `text` is valid UTF-8.
Letter first_letter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  Letter letter{0, static_cast<std::size_t>(std::countl_one(lead))};
  letter.value = lead & (0x7fU >> letter.bytes);
  for (const char byte : text.substr(1, letter.bytes - 1)) letter.value = letter.value << 6 | (byte & 0x3f);
  return letter;
}

int cells_of(char32_t value) { return value < 0x80 ? 1 : wcwidth(static_cast<wchar_t>(value)); }

// Text whose every letter the terminal can show, and the cells that it takes.
struct Inert {
  std::string text;
  int width = 0;
};

Inert make_inert(std::string_view text, bool unicode) {
  const std::string safe = printable(text);
  Inert inert;
  for (std::string_view rest = safe; !rest.empty();) {
    const auto [value, bytes] = first_letter(rest);
    const int cells = value < 0x80 || unicode ? cells_of(value) : -1;
    const std::string spelled = cells < 0 ? fmt::format("\\u{:04x}", static_cast<unsigned>(value))
                                          : std::string(rest.substr(0, bytes));
    inert.text += spelled;
    inert.width += cells < 0 ? static_cast<int>(spelled.size()) : cells;
    rest.remove_prefix(bytes);
  }
  return inert;
}

// Removes, and returns, the longest start of `inert` that fits in `width`.
Inert take_start(Inert& inert, int width) {
  Inert start;
  std::size_t taken = 0;
  while (taken < inert.text.size()) {
    const auto [value, bytes] = first_letter(std::string_view(inert.text).substr(taken));
    if (start.width + cells_of(value) > width) break;
    start.width += cells_of(value);
    taken += bytes;
  }
  start.text = inert.text.substr(0, taken);
  inert = {inert.text.substr(taken), inert.width - start.width};
  return start;
}

Inert cut_to(Inert inert, int width, Fit fit, std::string_view ellipsis) {
  if (inert.width <= width) return inert;
  if (width <= 0) return {};
  if (fit != Fit::end) {
    const Inert start = take_start(inert, width - 1);
    return {start.text + std::string(ellipsis), start.width + 1};
  }
  take_start(inert, inert.width - width + 1);
  if (inert.width >= width) take_start(inert, 2);  // a wide letter lay across the cut
  return {std::string(ellipsis) + inert.text, inert.width + 1};
}

}  // namespace

Canvas::Canvas(int columns, bool unicode) : columns_(std::max(columns, 0)), unicode_(unicode) {}

const Glyphs& Canvas::glyphs() const { return unicode_ ? kUnicodeGlyphs : kAsciiGlyphs; }

int Canvas::width_of(std::string_view text) const { return make_inert(text, unicode_).width; }

Canvas& Canvas::line(TerminalStyle ground) {
  end_line();
  lines_.emplace_back();
  used_ = 0;
  ground_ = ground;
  return *this;
}

void Canvas::end_line() {
  if (ground_ != TerminalStyle::plain) pad_to(columns_);
}

void Canvas::put(std::string_view inert, int width, TerminalStyle style) {
  if (ground_ != TerminalStyle::plain) style = ground_;
  ScreenLine& line = lines_.back();
  if (line.empty() || line.back().style != style) line.push_back({"", style});
  line.back().text += inert;
  used_ += width;
}

Canvas& Canvas::pad_to(int column) {
  const int width = std::min(column, columns_) - used_;
  if (width > 0) put(std::string(width, ' '), width, TerminalStyle::plain);
  return *this;
}

Canvas& Canvas::text(std::string_view text, TerminalStyle style) {
  const Inert fitted = cut_to(make_inert(text, unicode_), room(), Fit::start, glyphs().ellipsis);
  put(fitted.text, fitted.width, style);
  return *this;
}

Canvas& Canvas::cell(std::string_view text, int width, Fit fit, TerminalStyle style) {
  const int end = used_ + std::clamp(width, 0, room());
  const Inert fitted = cut_to(make_inert(text, unicode_), end - used_, fit, glyphs().ellipsis);
  if (fit == Fit::right) pad_to(end - fitted.width);
  put(fitted.text, fitted.width, style);
  return pad_to(end);
}

void Canvas::paragraph(std::string_view text, int most_lines, TerminalStyle ground) {
  Inert rest = make_inert(text, unicode_);
  for (int left = most_lines; left > 1 && rest.width > columns_; --left) {
    Inert ahead = rest;
    const std::string fitting = take_start(ahead, columns_).text;
    // Break at a space, unless that wastes half the line.
    const std::size_t space = fitting.rfind(' ');
    const bool at_space = space != std::string::npos && 2 * space > fitting.size();
    const Inert start = take_start(rest, at_space ? width_of(fitting.substr(0, space + 1)) : columns_);
    line(ground).put(start.text, start.width, ground);
  }
  line(ground).text(rest.text);
}

std::vector<ScreenLine> Canvas::finish() && {
  end_line();
  return std::move(lines_);
}

std::string plain_text(const std::vector<ScreenLine>& lines) {
  std::string text;
  for (const ScreenLine& line : lines) {
    for (const Stroke& stroke : line) text += stroke.text;
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace leakwatch
