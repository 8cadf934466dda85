#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace leakwatch {

// What text means. The terminal decides how that looks.
enum class TerminalStyle { plain, faint, strong, accent, good, warning, critical, banner, heading, cursor };

struct Stroke {
  std::string text;
  TerminalStyle style = TerminalStyle::plain;
};

using ScreenLine = std::vector<Stroke>;

struct Glyphs {
  std::string_view ellipsis, open, folded, branch, last_branch, trunk, bar, rule, separator;
  std::span<const std::string_view> levels;  // from empty to full
};

enum class Fit {
  start,  // left-aligned; what is too long loses its end
  end,    // left-aligned; it loses its start
  right,
};

// Lines of a fixed width. Everything that is put on it is first made inert and cut to fit, so anyone's
// text may be. With `unicode`, the process's locale must be UTF-8; without, the result is ASCII.
class Canvas {
 public:
  Canvas(int columns, bool unicode);

  // Begins a line. One with a `ground` is filled with that style from edge to edge.
  Canvas& line(TerminalStyle ground = TerminalStyle::plain);

  Canvas& text(std::string_view text, TerminalStyle style = TerminalStyle::plain);
  Canvas& cell(std::string_view text, int width, Fit fit, TerminalStyle style = TerminalStyle::plain);
  Canvas& at_right(std::string_view text, TerminalStyle style = TerminalStyle::plain) {
    return cell(text, room(), Fit::right, style);
  }
  Canvas& pad_to(int column);

  // Wraps text over at most `most_lines` new lines.
  void paragraph(std::string_view text, int most_lines, TerminalStyle ground);

  int columns() const { return columns_; }
  int room() const { return columns_ - used_; }
  int height() const { return static_cast<int>(lines_.size()); }
  int width_of(std::string_view text) const;
  const Glyphs& glyphs() const;

  std::vector<ScreenLine> finish() &&;

 private:
  void put(std::string_view inert, int width, TerminalStyle style);
  void end_line();

  int columns_;
  bool unicode_;
  int used_ = 0;
  TerminalStyle ground_ = TerminalStyle::plain;
  std::vector<ScreenLine> lines_;
};

// Without style, or spaces at the ends of lines.
std::string plain_text(const std::vector<ScreenLine>& lines);

}  // namespace leakwatch
