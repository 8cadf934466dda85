#pragma once

#include "top/canvas.h"
#include "top/state.h"

namespace leakwatch {

struct ScreenSize {
  int columns = 80;
  int rows = 24;
};

// Exactly `size.rows` lines, none wider than `size.columns`.
std::vector<ScreenLine> paint_screen(const TopState& state, ScreenSize size, bool unicode);

// The header and every row as plain text, as wide as the names need.
std::string print_once(const TopState& state, bool unicode);

}  // namespace leakwatch
