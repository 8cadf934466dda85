#include "render/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "model/text.h"
#include "render/own_frame.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

constexpr std::size_t kSummaryLines = 24;  // `run` may add the gate's reason
constexpr std::size_t kLinesPerFinding = 3;
constexpr std::size_t kLongestWhat = 200;
constexpr std::size_t kLongestName = 160;
constexpr int kSparklineWidth = 24;

constexpr std::string_view kBold = "1";
constexpr std::string_view kDim = "2";
constexpr std::string_view kRed = "1;31";
constexpr std::string_view kGreen = "1;32";
constexpr std::string_view kYellow = "1;33";

std::string quoted_name(std::string_view name) { return printable(shorten(name, kLongestName)); }

class SummaryWriter {
 public:
  SummaryWriter(const Report& report, bool colour) : report_(report), run_(report.run), colour_(colour) {}

  std::string write(std::string_view postscript) {
    add_heading();
    add_caveats();
    if (run_.verdict != Verdict::clean) add_findings(std::ranges::count(postscript, '\n'));
    std::string text;
    for (const std::string& line : lines_) text.append(line).append("\n");
    return text.append(postscript);
  }

 private:
  std::string paint(std::string_view style, std::string_view text) const {
    return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : std::string(text);
  }

  std::string verdict() const {
    switch (run_.verdict) {
      case Verdict::clean: return paint(kGreen, "clean");
      case Verdict::suspect: return paint(kYellow, "suspect");
      case Verdict::no_tests: return paint(kYellow, "no tests seen");
      default: return paint(kRed, name_of(run_.verdict));
    }
  }

  void add_heading() {
    std::string heading = fmt::format("leakwatch: {}, {} in {}", verdict(), count_of(run_.test_count, "test"),
                                      format_duration(run_.seconds));
    const auto notes = std::ranges::count(report_.findings, Severity::note, &Finding::severity);
    if (notes > 0) heading += ", " + count_of(notes, "note");
    if (const auto unused = std::ssize(report_.unused_allowances))
      heading += ", " + count_of(unused, "unused allowance");
    lines_.push_back(heading + paint(kDim, fmt::format("  (leakwatch report {})", printable(run_.id))));
    lines_.push_back(fmt::format("  peak {} {}  {} at most", paint(kBold, format_size(run_.peak_bytes)),
                                 sparkline(report_.timeline, kSparklineWidth),
                                 count_of(run_.peak_handles, "handle")));
  }

  void add_caveats() {
    if (run_.events_lost > 0) {
      std::string causes;
      for (const auto& [cause, count] : run_.losses)
        causes += (causes.empty() ? "" : ", ") + printable(cause);
      lines_.push_back(fmt::format("  {} lost ({}), so findings may be missing or misplaced.",
                                   count_of(run_.events_lost, "event"), causes));
    }
    if (!run_.gaps.empty())
      lines_.push_back(fmt::format("  Not seen whole: {}.", printable(run_.gaps.front())));
    const auto coarse =
        std::ranges::find_if(run_.runners, [](const RunnerView& view) { return !view.finer.empty(); });
    if (coarse != run_.runners.end() && run_.verdict != Verdict::clean) {
      lines_.push_back(printable(
          fmt::format("  {} was seen by {}: {}.", coarse->name, coarse->resolution, coarse->finer)));
    } else if (run_.verdict == Verdict::no_tests) {
      lines_.emplace_back(
          "  Nothing was checked. Any harness can name its tests with `leakwatch mark begin|end NAME`.");
    }
  }

  void add_findings(std::size_t lines_after) {
    const auto& findings = report_.findings;
    const auto weighty =
        std::ranges::count_if(findings, [](const Finding& f) { return f.severity > Severity::note; });
    const std::size_t wanted = weighty > 0 ? weighty : findings.size();
    std::size_t shown = 0;
    for (; shown < wanted && lines_.size() + kLinesPerFinding + 1 + lines_after <= kSummaryLines; ++shown)
      add_finding(findings[shown]);
    if (shown < wanted)
      lines_.push_back(fmt::format("  and {} more in the report", format_count(wanted - shown)));
  }

  void add_finding(const Finding& finding) {
    const std::string_view style = finding.severity >= Severity::leak   ? kRed
                                   : finding.severity == Severity::note ? kDim
                                                                        : kYellow;
    const std::string amount = amount_of(finding);
    lines_.push_back(fmt::format("  {} {}{}", paint(style, fmt::format("{:<7}", name_of(finding.severity))),
                                 amount.empty() ? "" : paint(kBold, amount) + ": ",
                                 printable(shorten(finding.what, kLongestWhat))));
    if (const auto frame = own_frame(finding.stacks, run_.directory)) {
      lines_.back() += ", at " + printable(shorten(describe_frame(*frame), kLongestName));
    }
    if (!finding.tests.empty()) lines_.push_back(fmt::format("{:10}{}", "", culprits(finding)));
    if (!finding.advice.empty())
      lines_.push_back(fmt::format("{:10}{}", "", paint(kDim, printable(finding.advice))));
  }

  static std::string culprits(const Finding& finding) {
    const auto& tests = finding.tests;
    std::string first = (finding.one_of ? "in one of " : "in ") + quoted_name(tests.front());
    if (tests.size() == 1) return first;
    if (tests.size() == 2) return fmt::format("{} and {}", first, quoted_name(tests.back()));
    return fmt::format("{} and {} more", first, format_count(std::ssize(tests) - 1));
  }

  const Report& report_;
  const Run& run_;
  bool colour_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string run_summary(const Report& report, bool colour, std::string_view postscript) {
  return SummaryWriter(report, colour).write(postscript);
}

std::string sparkline(const std::vector<Point>& timeline, int width) {
  static constexpr std::array kBlocks{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  if (timeline.empty() || timeline.back().seconds <= 0) return {};
  const auto column_of = [&](double seconds) {
    return std::clamp(static_cast<int>(seconds / timeline.back().seconds * width), 0, width - 1);
  };
  std::vector<Bytes> columns(width);
  int from = 0;
  for (const Point& point : timeline) {
    const int to = column_of(point.seconds);
    for (int column = std::min(from + 1, to); column <= to; ++column)
      columns[column] = std::max(columns[column], point.bytes);
    from = to;
  }
  const Bytes highest = std::max<Bytes>(std::ranges::max(columns), 1);
  std::string line;
  for (const Bytes bytes : columns)
    line += kBlocks[(bytes * (std::ssize(kBlocks) - 1) + highest / 2) / highest];
  return line;
}

}  // namespace leakwatch
