#pragma once

#include "top/canvas.h"
#include "top/rows.h"

// The parts of the screen. Each adds lines to the canvas, and at most `height` of them.
namespace leakwatch {

void paint_header(Canvas& canvas, const TopState& state);
void paint_table(Canvas& canvas, const TopState& state, int height);
void paint_detail(Canvas& canvas, const TopState& state, int height);
void paint_help(Canvas& canvas, int height);

// Every row, with names in full and no cursor. The canvas must have plain_table_width() columns.
void paint_plain_table(Canvas& canvas, const TopState& state);
int plain_table_width(const TopState& state, bool unicode);

// "run 3f2a9c01de · acme/shop tests · 120 tests · pytest -x"
std::string describe_run(const RunNow& run, const Glyphs& glyphs);

TerminalStyle style_of_growth(const Gauges& gauges);

}  // namespace leakwatch
