#include "top/screen.h"

#include <fmt/core.h>

#include "top/figures.h"
#include "top/paint/parts.h"
#include "top/past.h"

namespace leakwatch {
namespace {

using KeyHints = std::vector<std::pair<std::string_view, std::string>>;

KeyHints hints_for(const TopState& state) {
  if (state.prompt == Prompt::help) return {{"any key", "back"}};
  if (state.past)
    return {{"?", "help"},       {"q", "quit"}, {"Left Right", "second"}, {"[ ]", "minute"},
            {"i I", "incident"}, {"l", "live"}, {"Enter", "open"}};
  const std::string pause = state.held ? "resume" : "pause";
  if (state.opened)
    return {{"?", "help"},   {"q", "quit"}, {"Esc", "back"}, {"Tab", "lists"},
            {"d", "stacks"}, {"x", "stop"}, {"p", pause},    {"Left", "past"}};
  return {{"?", "help"},
          {"q", "quit"},
          {"Enter", "open"},
          {"s", fmt::format("sort:{}", name_of(state.sort))},
          {"/", state.filter.empty() ? "filter" : "filter:" + state.filter},
          {"x", "stop"},
          {"p", pause},
          {"Left", "past"},
          {"d", "stacks"},
          {"i", "incident"},
          {"Space", "fold"}};
}

void paint_stop_question(Canvas& canvas, const TopState& state) {
  constexpr std::string_view kAnswers = "? y/N ";
  const auto& snapshot = state.shown().snapshot;
  const RunNow* run = snapshot ? find_run(*snapshot, state.run_to_stop) : nullptr;
  const std::string question =
      fmt::format("Stop run {}{}", state.run_to_stop, run ? ", " + label_of_run(run->job, run->command) : "");
  canvas.line(TerminalStyle::banner);
  canvas.cell(question,
              std::min(canvas.width_of(question), canvas.room() - static_cast<int>(kAnswers.size())),
              Fit::start);
  canvas.text(kAnswers);
}

void paint_footer(Canvas& canvas, const TopState& state) {
  if (state.prompt == Prompt::confirm_stop) return paint_stop_question(canvas, state);
  if (state.prompt == Prompt::filter) {
    canvas.line().text("Filter: ", TerminalStyle::accent).text(state.filter).text(" ", TerminalStyle::cursor);
    canvas.at_right("Enter keeps it, Esc clears it", TerminalStyle::faint);
    return;
  }
  if (!state.message.empty()) return canvas.paragraph(state.message, 3, TerminalStyle::cursor);
  canvas.line();
  for (const auto& [key, action] : hints_for(state)) {
    if (canvas.width_of(action) + std::ssize(key) + 1 > canvas.room()) continue;
    canvas.text(key, TerminalStyle::accent).text(" " + action).pad_to(canvas.columns() - canvas.room() + 2);
  }
}

const char* why_there_is_no_snapshot(const TopState& state) {
  if (!state.past) return "Waiting for the agent's first reading.";
  return is_loaded(*state.past)
             ? "Nothing was recorded at this time. The service keeps six hours, and incidents."
             : "Reading the history...";
}

void paint_body(Canvas& canvas, const TopState& state, int height) {
  if (state.prompt == Prompt::help) return paint_help(canvas, height);
  if (state.shown().snapshot) return (state.opened ? paint_detail : paint_table)(canvas, state, height);
  canvas.line();
  canvas.line().text(why_there_is_no_snapshot(state), TerminalStyle::accent);
}

}  // namespace

std::vector<ScreenLine> paint_screen(const TopState& state, ScreenSize size, bool unicode) {
  Canvas bottom(size.columns, unicode);
  paint_footer(bottom, state);
  auto footer = std::move(bottom).finish();
  footer.resize(std::min<std::size_t>(footer.size(), size.rows));
  const int rows_above = size.rows - static_cast<int>(footer.size());

  Canvas canvas(size.columns, unicode);
  paint_header(canvas, state);
  paint_body(canvas, state, rows_above - canvas.height());
  auto lines = std::move(canvas).finish();
  lines.resize(rows_above);
  lines.insert(lines.end(), footer.begin(), footer.end());
  return lines;
}

std::string print_once(const TopState& state, bool unicode) {
  Canvas canvas(plain_table_width(state, unicode), unicode);
  paint_header(canvas, state);
  canvas.line();
  if (state.shown().snapshot) paint_plain_table(canvas, state);
  return plain_text(std::move(canvas).finish());
}

}  // namespace leakwatch
