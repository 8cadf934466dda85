#include <fmt/core.h>

#include <algorithm>

#include "top/figures.h"
#include "top/paint/parts.h"

namespace leakwatch {
namespace {

constexpr int kAxisWidth = 6;

struct FigureList {
  DetailList kind;
  std::string title;
  std::string figure_titles;
  Fit fit = Fit::start;
  std::vector<std::pair<std::string, std::string>> rows;  // a name, and its figures
};

std::vector<FigureList> lists_of(const FocusDetail& detail) {
  constexpr std::string_view kKept = "{:>7}{:>6}";
  FigureList kept{DetailList::kept, "KEPT BY FINISHED TESTS", fmt::format(kKept, "MEM", "FDS"), Fit::end};
  for (const KeptNow& test : detail.kept)
    kept.rows.emplace_back(test.name, fmt::format(kKept, short_size(test.bytes), short_count(test.handles)));

  FigureList handles{DetailList::handles, "OPEN HANDLES", "  COUNT"};
  for (const HandleGroup& group : detail.handles)
    handles.rows.emplace_back(group.pattern, fmt::format("{:>7}", format_count(group.count)));

  constexpr std::string_view kProcess = "{:>6}{:>7}{:>6}{:>5}{:>5}";
  FigureList processes{DetailList::processes, "PROCESSES",
                       fmt::format(kProcess, "MEM", "GROW/s", "FDS", "THR", "CPU%")};
  for (const ProcessNow& process : detail.processes) {
    processes.rows.emplace_back(
        fmt::format("{} {}", process.pid, label_of_run({}, process.command)),
        fmt::format(kProcess, short_size(process.bytes), short_change(process.bytes_per_second),
                    short_count(process.handles), short_count(process.threads),
                    short_count(process.cpu_percent)));
  }
  return {kept, handles, processes};
}

// A row at a time to each list that wants more. An empty one takes a row, to say so.
std::vector<int> share_rows(const std::vector<FigureList>& lists, int rows) {
  std::vector<int> shares(lists.size());
  for (bool gave = true; gave;) {
    gave = false;
    for (std::size_t i = 0; i < lists.size() && rows > 0; ++i) {
      if (shares[i] >= std::max<std::ptrdiff_t>(std::ssize(lists[i].rows), 1)) continue;
      ++shares[i];
      --rows;
      gave = true;
    }
  }
  return shares;
}

void paint_list(Canvas& canvas, const FigureList& list, int offset, int height) {
  const int count = static_cast<int>(list.rows.size());
  const int first = std::max(std::min(offset, count - height), 0);
  const int last = std::min(first + height, count);
  const int name_width = canvas.columns() - static_cast<int>(list.figure_titles.size()) - 1;
  const std::string part = last - first < count ? fmt::format(" ({}-{} of {})", first + 1, last, count) : "";
  canvas.line(TerminalStyle::heading).text(" " + list.title + part).at_right(list.figure_titles);
  if (count == 0 && height > 0) canvas.line().text(" none known", TerminalStyle::faint);
  for (int i = first; i < last; ++i)
    canvas.line().text(" ").cell(list.rows[i].first, name_width, list.fit).at_right(list.rows[i].second);
}

void paint_charts(Canvas& canvas, const FocusDetail& detail, bool is_change, int height) {
  const std::vector<Point>& points = detail.timeline;
  if (points.empty()) return;
  const int half = canvas.columns() / 2;
  const int width = std::max(half - kAxisWidth - 1, 1);
  const Bytes most_bytes = std::max(std::ranges::max(points, {}, &Point::bytes).bytes, kMiB);
  const auto most_handles = std::max<std::int64_t>(std::ranges::max(points, {}, &Point::handles).handles, 10);
  const auto memory = area_chart(points, &Point::bytes, most_bytes, width, height, canvas.glyphs());
  const auto handles = area_chart(points, &Point::handles, most_handles, width, height, canvas.glyphs());

  const std::string span = " over " + format_duration(points.back().seconds - points.front().seconds);
  const char* verb = is_change ? " added" : "";
  canvas.line().pad_to(kAxisWidth).text(fmt::format("Memory{} ", verb), TerminalStyle::accent);
  canvas.text(format_size(points.back().bytes), TerminalStyle::strong).text(span, TerminalStyle::faint);
  canvas.pad_to(half + kAxisWidth).text(fmt::format("Handles{} ", verb), TerminalStyle::accent);
  canvas.text(format_count(points.back().handles), TerminalStyle::strong);
  for (int row = 0; row < height; ++row) {
    const auto axis = [&](const std::string& top) {
      return (row == 0 ? top : row == height - 1 ? "0" : "") + " ";
    };
    canvas.line()
        .cell(axis(short_size(most_bytes)), kAxisWidth, Fit::right, TerminalStyle::faint)
        .text(memory[row], TerminalStyle::warning);
    canvas.pad_to(half)
        .cell(axis(short_count(most_handles)), kAxisWidth, Fit::right, TerminalStyle::faint)
        .text(handles[row], TerminalStyle::good);
  }
}

}  // namespace

void paint_detail(Canvas& canvas, const TopState& state, int height) {
  const int end = canvas.height() + height;
  const LiveSnapshot& snapshot = *state.shown().snapshot;
  const RunNow* run = find_run(snapshot, state.opened->run);
  const FocusDetail* detail =
      snapshot.detail && snapshot.detail->focus == *state.opened ? &*snapshot.detail : nullptr;

  canvas.line(TerminalStyle::cursor).text(" ");
  if (!run) return (void)canvas.text(fmt::format("Run {} was not open then.", state.opened->run));
  if (detail && detail->test) {
    const std::string age = fmt::format(" {} {} ", detail->test_ended ? "ended after" : "running",
                                        short_time(detail->test->seconds));
    canvas.cell(detail->test->name, canvas.room() - static_cast<int>(age.size()), Fit::end).text(age);
  } else {
    canvas.text(label_of_run(run->job, run->command));
  }
  canvas.line().text(" " + describe_run(*run, canvas.glyphs()), TerminalStyle::faint);
  if (!detail) return;

  auto lists = lists_of(*detail);
  if (state.list == DetailList::all) {
    paint_charts(canvas, *detail, detail->test && !state.past, std::clamp(height / 4 - 1, 2, 12));
  } else {
    std::erase_if(lists, [&](const FigureList& list) { return list.kind != state.list; });
  }
  const auto shares = share_rows(lists, end - canvas.height() - static_cast<int>(lists.size()));
  for (std::size_t i = 0; i < lists.size(); ++i)
    paint_list(canvas, lists[i], lists.size() == 1 ? state.list_offset : 0, shares[i]);
}

}  // namespace leakwatch
