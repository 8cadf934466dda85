#include <array>

#include "top/paint/parts.h"

namespace leakwatch {
namespace {

struct HelpLine {
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array<HelpLine, 14> kHelpLines{{
    {"Up Down j k", "move; also Page Up, Page Down, Home and End"},
    {"Enter Esc", "open a run or test, and go back; Tab shows one list in full"},
    {"s S", "sort by the next or the previous column"},
    {"/", "filter by test, command, job or run"},
    {"Space - +", "fold this row; fold all; unfold all"},
    {"p l", "pause; return to the live view"},
    {"Left Right [ ]", "step through the history by a second; by a minute"},
    {"i I", "go to an earlier or a later incident"},
    {"d", "save the stacks of every thread of the run"},
    {"x", "stop the run, after asking"},
    {"q", "quit"},
    {"MEM FDS", "memory and open handles; for a test, what it has added"},
    {"GROW/s TREND", "growth over the last 3 s; memory, a second to a cell"},
    {"THR FLT/s CPU%", "threads; page faults; use of one core"},
}};

}  // namespace

void paint_help(Canvas& canvas, int height) {
  const int end = canvas.height() + height;
  canvas.line(TerminalStyle::heading).text(" KEYS AND COLUMNS");
  for (const auto& [name, meaning] : kHelpLines) {
    if (canvas.height() < end)
      canvas.line().text(" ").cell(name, 16, Fit::start, TerminalStyle::accent).text(meaning);
  }
}

}  // namespace leakwatch
