#include "render/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "judge/compare/comparison.h"
#include "judge/findings/workers.h"
#include "model/text.h"
#include "render/phrases.h"
#include "render/summary_entry.h"
#include "render/workers.h"

namespace leakwatch {
namespace {

constexpr std::size_t kSummaryLines = 24;  // `run` may add the gate's reason
constexpr std::size_t kLinesKeptForNotes = 4;
constexpr std::size_t kUncheckedListed = 3;
constexpr int kSparklineWidth = 24;

class SummaryWriter {
 public:
  SummaryWriter(const Report& report, bool colour) : report_(report), run_(report.run), paint_{colour} {}

  std::string write(const Badge& outcome, std::string_view postscript) {
    std::vector<FindingGroup> groups = group_findings(report_);
    add_heading(outcome, groups);
    add_caveats();
    std::erase_if(groups, [](const FindingGroup& group) { return group.lead().allowed_because.has_value(); });
    std::ranges::stable_partition(groups,
                                  [](const FindingGroup& group) { return broke_the_job(group.lead()); });
    const std::vector<std::string> crowding = lines_on_workers();
    const std::size_t taken = lines_.size() + crowding.size() + std::ranges::count(postscript, '\n');
    add_findings(groups, kSummaryLines - std::min(taken, kSummaryLines - 1));
    lines_.insert(lines_.end(), crowding.begin(), crowding.end());
    std::string text;
    for (const std::string& line : lines_) text.append(line).append("\n");
    return text.append(postscript);
  }

 private:
  void add_heading(const Badge& outcome, const std::vector<FindingGroup>& groups) {
    const std::string_view word =
        run_.verdict == Verdict::no_tests ? "no tests seen" : std::string_view(outcome.word);
    const std::string tests = saw_only_stand_ins(run_)
                                  ? count_of(run_.test_count, "stand-in") + " for its tests"
                                  : count_of(run_.test_count, "test");
    std::string heading = fmt::format("leakwatch: {}, {} in {}", paint_(outcome.tone, word), tests,
                                      format_duration(run_.seconds));
    std::int64_t known = 0;
    std::int64_t allowed = 0;
    std::int64_t notes = 0;
    for (const FindingGroup& group : groups) {
      const Finding& lead = group.lead();
      if (lead.severity == Severity::note)
        ++(is_known_from_baseline(lead) ? known : lead.allowed_because ? allowed : notes);
    }
    const std::pair<std::int64_t, std::string_view> counts[] = {
        {notes, "note"},
        {known, "known cause"},
        {allowed, "allowed finding"},
        {std::ssize(report_.unused_allowances), "unused allowance"}};
    for (const auto& [count, noun] : counts) {
      if (count > 0) heading += ", " + count_of(count, noun);
    }
    // A merged run is in no host's store.
    const std::string source = run_.shards.empty()
                                   ? "leakwatch report " + printable(run_.id)
                                   : "merged from " + count_of(std::ssize(run_.shards), "shard");
    lines_.push_back(heading + paint_.dim(fmt::format("  ({})", source)));
    lines_.push_back(fmt::format("  peak {} {}  {} at most", paint_.bold(format_size(run_.peak_bytes)),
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
    // A runner whose files are its tests could be seen more finely, but a clean run need not hear of it.
    std::vector<std::string> unchecked = run_.verdict == Verdict::clean ? run_.unchecked : unchecked_of(run_);
    if (unchecked.size() > kUncheckedListed) {
      const std::size_t more = unchecked.size() - kUncheckedListed;
      unchecked.resize(kUncheckedListed);
      unchecked.back() += fmt::format(" The report has {} more.", more);
    }
    for (const std::string& sentence : unchecked)
      lines_.push_back(printable("  Not checked: " + shorten(sentence, 400)));
    if (unchecked.empty() && run_.verdict == Verdict::no_tests) {
      lines_.emplace_back(
          "  Nothing was checked. Any harness can name its tests with `leakwatch mark begin|end NAME`.");
    }
  }

  // Where the run ran out of memory, its finding has said how many fit.
  std::vector<std::string> lines_on_workers() const {
    if (!run_.parallelism || !run_.parallelism->has_too_many()) return {};
    std::vector<std::string> lines;
    if (std::ranges::none_of(report_.findings, ran_out_of_memory))
      lines.push_back(printable(fmt::format("  Close to the limit: {}.", describe_workers(run_))));
    if (const std::string overlap = describe_overlap(report_); !overlap.empty())
      lines.push_back(printable("  " + overlap));
    return lines;
  }

  // As many findings as fit are named. What room is left goes to their details, the most useful first.
  void add_findings(const std::vector<FindingGroup>& groups, std::size_t room) {
    const std::size_t notes = std::ranges::count_if(
        groups, [](const FindingGroup& group) { return group.lead().severity == Severity::note; });
    std::vector<SummaryLine> chosen;
    std::size_t shown = 0;
    std::size_t used = 0;
    for (std::size_t i = 0; i < groups.size() && used < room; ++i) {
      const bool is_note = i >= groups.size() - notes;
      const std::size_t reserved = (is_note ? 0 : std::min({notes, kLinesKeptForNotes, room / 4})) +
                                   (shown + 1 < groups.size() ? 1 : 0);
      std::vector<SummaryLine> entry = summary_entry(groups[i], run_.directory, paint_);
      const std::size_t needed = std::ranges::count(entry, Detail::essential, &SummaryLine::detail);
      if (used + needed + reserved > room) {
        if (is_note) break;
        i = groups.size() - notes - 1;
        continue;
      }
      used += needed;
      ++shown;
      std::ranges::move(entry, std::back_inserter(chosen));
    }
    used += shown < groups.size() ? 1 : 0;
    for (const Detail detail : {Detail::useful, Detail::optional}) {
      for (SummaryLine& line : chosen) {
        if (line.detail != detail || used >= room) continue;
        line.detail = Detail::essential;
        ++used;
      }
    }
    for (SummaryLine& line : chosen) {
      if (line.detail == Detail::essential) lines_.push_back(std::move(line.text));
    }
    if (shown < groups.size())
      lines_.push_back(fmt::format("  and {} more in the report", format_count(groups.size() - shown)));
  }

  const Report& report_;
  const Run& run_;
  SummaryColours paint_;
  std::vector<std::string> lines_;
};

}  // namespace

std::string run_summary(const Report& report, bool colour, std::string_view postscript,
                        const std::optional<Badge>& outcome) {
  return SummaryWriter(report, colour).write(outcome.value_or(badge_of(report)), postscript);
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
