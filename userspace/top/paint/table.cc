#include <fmt/core.h>

#include <algorithm>

#include "top/figures.h"
#include "top/paint/parts.h"

namespace leakwatch {
namespace {

constexpr int kLeastNameWidth = 24;
constexpr int kRoomyWidth = 110;
constexpr int kMostPlainNameWidth = 200;
constexpr Bytes kLeastTrailSpan = 16 * kMiB;

enum class ColumnKind { run, time, memory, growth, trend, handles, threads, faults, cpu };

struct TableColumn {
  ColumnKind kind;
  std::string_view title;
  int width;
  std::optional<SortKey> sort;
};

int width_of_columns(const std::vector<TableColumn>& columns) {
  int width = 0;
  for (const TableColumn& column : columns) width += column.width + 1;
  return width;
}

// A narrow screen loses the columns that say least about a leak.
std::vector<TableColumn> columns_for(int screen_width, bool with_trend) {
  using enum ColumnKind;
  const int spare = screen_width >= kRoomyWidth ? 1 : 0;
  std::vector<TableColumn> columns{{time, "TIME", 5 + spare, SortKey::time},
                                   {memory, "MEM", 5 + spare, SortKey::memory},
                                   {growth, "GROW/s", 6 + spare, SortKey::growth},
                                   {trend, "TREND", std::clamp(6 + (screen_width - 80) / 5, 6, 30)},
                                   {handles, "FDS", 5 + spare, SortKey::handles},
                                   {threads, "THR", 4 + spare, SortKey::threads},
                                   {faults, "FLT/s", 5 + spare, SortKey::faults},
                                   {cpu, "CPU%", 4 + spare, SortKey::cpu}};
  if (spare) columns.insert(columns.begin(), {run, "RUN", 10});
  for (const ColumnKind needless : {trend, faults, threads, cpu, time, handles}) {
    if (screen_width - width_of_columns(columns) < kLeastNameWidth || (needless == trend && !with_trend))
      std::erase_if(columns, [&](const TableColumn& column) { return column.kind == needless; });
  }
  return columns;
}

std::string text_of_cell(const TreeRow& row, const TableColumn& column, const TopState& state,
                         const Glyphs& glyphs) {
  const Gauges& gauges = *row.gauges;
  const bool is_change = row.kind == RowKind::test;
  const auto count = [&](std::optional<std::int64_t> figure) {
    return figure || row.run ? short_count(figure) : "";
  };
  switch (column.kind) {
    case ColumnKind::run: return row.kind == RowKind::run ? row.run->id : "";
    case ColumnKind::time: return row.seconds && (!state.past || row.test) ? short_time(*row.seconds) : "";
    case ColumnKind::memory: return is_change ? short_change(gauges.bytes) : short_size(gauges.bytes);
    case ColumnKind::growth: return short_change(gauges.bytes_per_second);
    case ColumnKind::trend:
      if (state.past && row.test) return "rise";
      return sparkline(state.shown().trails.of(row.key), column.width, kLeastTrailSpan, glyphs);
    case ColumnKind::handles: return (is_change && gauges.handles > 0 ? "+" : "") + count(gauges.handles);
    case ColumnKind::threads: return count(gauges.threads);
    case ColumnKind::faults: return count(gauges.faults_per_second);
    case ColumnKind::cpu:
      return gauges.cpu_percent ? std::to_string(*gauges.cpu_percent) : count(std::nullopt);
  }
  return {};
}

std::string tree_prefix(const TreeRow& row, const Glyphs& glyphs) {
  if (row.is_last_of.empty())
    return fmt::format("{} ", !row.folded ? " " : *row.folded ? glyphs.folded : glyphs.open);
  std::string prefix;
  for (std::size_t level = 0; level + 1 < row.is_last_of.size(); ++level)
    prefix += fmt::format("{} ", row.is_last_of[level] ? " " : glyphs.trunk);
  prefix += row.is_last_of.back() ? glyphs.last_branch : glyphs.branch;
  return fmt::format(" {}{}", prefix, row.folded == true ? glyphs.folded : " ");
}

TerminalStyle style_of_label(const TreeRow& row) {
  switch (row.kind) {
    case RowKind::run: return TerminalStyle::strong;
    case RowKind::test:
    case RowKind::container:
      return style_of_growth(*row.gauges) == TerminalStyle::faint ? TerminalStyle::plain
                                                                  : style_of_growth(*row.gauges);
    case RowKind::remainder: return TerminalStyle::plain;
    default: return TerminalStyle::faint;
  }
}

// Where a test's name does not fit, its own name matters more than its file.
void paint_label(Canvas& canvas, const TreeRow& row, int width) {
  std::string label = row.label;
  const std::size_t parameters = label.find('[');
  const std::size_t own = label.substr(0, parameters).rfind("::");
  const bool tail_is_too_long = own != std::string::npos && canvas.width_of(label.substr(own + 1)) >= width;
  if (row.test && tail_is_too_long) label.erase(0, own + 2);
  canvas.cell(label, width, row.test && !tail_is_too_long ? Fit::end : Fit::start, style_of_label(row));
}

void paint_row(Canvas& canvas, const TreeRow& row, const std::vector<TableColumn>& columns,
               const TopState& state, TerminalStyle ground) {
  canvas.line(ground).text(tree_prefix(row, canvas.glyphs()), TerminalStyle::faint);
  paint_label(canvas, row, canvas.room() - width_of_columns(columns));
  if (!row.gauges) return;
  for (const TableColumn& column : columns) {
    const bool shows_growth = column.kind == ColumnKind::growth || column.kind == ColumnKind::trend;
    const TerminalStyle style = shows_growth                     ? style_of_growth(*row.gauges)
                                : column.kind == ColumnKind::run ? TerminalStyle::faint
                                                                 : TerminalStyle::plain;
    canvas.cell(text_of_cell(row, column, state, canvas.glyphs()), column.width + 1, Fit::right, style);
  }
}

void paint_titles(Canvas& canvas, const std::vector<TableColumn>& columns, SortKey sort) {
  const auto style = [&](std::optional<SortKey> own) {
    return own == sort ? TerminalStyle::cursor : TerminalStyle::heading;
  };
  const int name_width = std::max(canvas.columns() - width_of_columns(columns), 1);
  canvas.line().text(fmt::format("{0:<{1}.{1}}", "  RUN / WORKER / TEST", name_width), style(SortKey::name));
  for (const TableColumn& column : columns)
    canvas.text(fmt::format("{:>{}}", column.title, column.width + 1), style(column.sort));
}

void paint_total(Canvas& canvas, const std::vector<TableColumn>& columns, const TopState& state) {
  const TreeRow total{RowKind::remainder, kTotalRow, "total in RAM and swap", &state.shown().snapshot->total};
  paint_row(canvas, total, columns, state, TerminalStyle::plain);
}

// Why the table holds no run, if it does not.
std::string waiting_note(const TopState& state, const std::vector<TreeRow>& rows) {
  if (!state.filter.empty()) return rows.empty() ? "Nothing matches the filter. Esc clears it." : "";
  if (!state.shown().snapshot->runs.empty()) return "";
  if (state.past) return "No test run was open then.";
  return "Waiting for a test run. Start one, or use: leakwatch run -- COMMAND";
}

// What the columns had to cut from the row at the cursor.
void paint_cursor_row_in_full(Canvas& canvas, const TreeRow& row) {
  canvas.line();
  if (row.test) canvas.cell(row.test->name, canvas.room(), Fit::end, TerminalStyle::faint);
  if (row.run && !row.test) canvas.text(describe_run(*row.run, canvas.glyphs()), TerminalStyle::faint);
  if (row.kind == RowKind::process) canvas.text(row.label, TerminalStyle::faint);
}

}  // namespace

TerminalStyle style_of_growth(const Gauges& gauges) {
  const Bytes growth = gauges.bytes_per_second.value_or(0);
  return growth >= 20 * kMiB ? TerminalStyle::critical
         : growth >= kMiB    ? TerminalStyle::warning
                             : TerminalStyle::faint;
}

std::string describe_run(const RunNow& run, const Glyphs& glyphs) {
  std::string text = "run " + run.id;
  for (const std::string& part : {label_of_job(run.job), run.job.branch, count_of(run.test_count, "test"),
                                  label_of_run({}, run.command), run.job.url}) {
    if (!part.empty()) text.append(glyphs.separator).append(part);
  }
  return text;
}

void paint_table(Canvas& canvas, const TopState& state, int height) {
  const int end = canvas.height() + height;
  const auto columns = columns_for(canvas.columns(), true);
  const auto rows = tree_rows(state);
  paint_titles(canvas, columns, state.sort);
  if (const std::string note = waiting_note(state, rows); !note.empty())
    canvas.line().text("  " + note, TerminalStyle::accent);

  const int count = static_cast<int>(rows.size());
  const int shown = std::clamp(end - canvas.height() - 2, std::min(count, 1), count);
  const int cursor = cursor_among(rows, state);
  const int first = std::clamp(cursor - shown / 2, 0, count - shown);
  for (int i = first; i < first + shown; ++i)
    paint_row(canvas, rows[i], columns, state, i == cursor ? TerminalStyle::cursor : TerminalStyle::plain);
  paint_total(canvas, columns, state);

  while (canvas.height() < end - 1) canvas.line();
  if (!rows.empty()) paint_cursor_row_in_full(canvas, rows[cursor]);
}

int plain_table_width(const TopState& state, bool unicode) {
  const Canvas ruler(0, unicode);
  int name_width = 0;
  for (const TreeRow& row : tree_rows(state))
    name_width = std::max(name_width, ruler.width_of(tree_prefix(row, ruler.glyphs()) + row.label) + 1);
  const int figures_width = width_of_columns(columns_for(kRoomyWidth, false));
  return std::max(std::min(name_width, kMostPlainNameWidth) + figures_width, kRoomyWidth);
}

void paint_plain_table(Canvas& canvas, const TopState& state) {
  const auto columns = columns_for(canvas.columns(), false);
  const auto rows = tree_rows(state);
  paint_titles(canvas, columns, state.sort);
  if (const std::string note = waiting_note(state, rows); !note.empty()) canvas.line().text("  " + note);
  for (const TreeRow& row : rows) paint_row(canvas, row, columns, state, TerminalStyle::plain);
  paint_total(canvas, columns, state);
}

}  // namespace leakwatch
