#include "render/phrases.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <span>

#include "judge/compare/comparison.h"
#include "judge/findings/frames.h"
#include "model/limits.h"
#include "model/text.h"
#include "render/own_frame.h"

namespace leakwatch {
namespace {

constexpr std::size_t kInnermostFramesKept = 3;
constexpr double kLastSecondOfYear9999 = 253402300799;

std::string utc_as(const char* layout, double unix_seconds) {
  const auto seconds = static_cast<std::time_t>(std::clamp(unix_seconds, 0.0, kLastSecondOfYear9999));
  std::tm parts{};
  ::gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), layout, &parts)};
}

std::string_view counted_noun(FindingKind kind) {
  switch (kind) {
    case FindingKind::threads: return "thread";
    case FindingKind::tasks: return "task";
    case FindingKind::processes:
    case FindingKind::death: return "process";
    case FindingKind::files:
    case FindingKind::tmpfs: return "file";
    case FindingKind::ports: return "port";
    case FindingKind::containers: return "container";
    case FindingKind::memory:
    case FindingKind::slope:
    case FindingKind::stall: return {};
    default: return "handle";
  }
}

std::string stack_title(const Stack& stack, const StackView& view) {
  std::string title = "Stack";
  if (stack.bytes) {
    title = format_size(*stack.bytes) + " taken here";
  } else if (stack.count && (view.kind == FindingKind::stall || view.kind == FindingKind::death)) {
    title = "Started here";
  } else if (stack.count) {
    const FindingKind kind = is_counted(view.kind) ? view.kind : FindingKind::handles;
    title = count_of(*stack.count, counted_noun(kind)) +
            (kind == FindingKind::handles ? " opened here" : " started here");
  } else if (stack.tid) {
    title = fmt::format("Thread {}", *stack.tid);
  }
  if (!stack.thread.empty()) title += " " + literal(stack.thread);
  if (stack.pid) title += fmt::format(" in pid {}", *stack.pid);
  if (const auto frame = project_frame(stack, view.directory)) title += ": " + literal(frame->function, 80);
  if (!stack.language.empty()) title += fmt::format(" ({})", printable(stack.language));
  return title;
}

std::string line_of_frame(const Frame& frame, const StackView& view) {
  return fmt::format("{}  {}", literal(frame.function),
                     linked_literal(place_of(frame, ""), view.links ? view.links->line(frame) : "", 210));
}

// The innermost frames say what was called, so a few of the runtime's are kept. Further out, the
// runner's and the runtime's only say that a test ran.
std::size_t foldable_from(const Stack& stack, std::size_t from, std::string_view directory) {
  const auto is_worth_reading = [&](const Frame& frame) {
    return role_of(frame, directory) <= FrameRole::library;
  };
  const std::span frames(stack.frames);
  if (from < kInnermostFramesKept && std::ranges::none_of(frames.first(from), is_worth_reading)) return 0;
  const auto rest = frames.subspan(from);
  return std::ranges::find_if(rest, is_worth_reading) - rest.begin();
}

}  // namespace

std::string utc_time(double unix_seconds) { return utc_as("%H:%M:%S", unix_seconds); }

std::string utc_date(double unix_seconds) { return utc_as("%Y-%m-%d %H:%M:%S UTC", unix_seconds); }

std::string joined_with_and(const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
    text += items[i];
  }
  return text;
}

std::string some_names(const std::vector<std::string>& names, std::size_t shown) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < std::min(shown, names.size()); ++i) items.push_back(test_literal({names[i]}));
  if (names.size() > shown) items.push_back(count_of(std::ssize(names) - std::ssize(items), "more test"));
  return joined_with_and(items);
}

std::string amount_of(const Finding& finding) {
  const auto limit =
      finding.kind == FindingKind::limit ? from_name<LimitKind>(finding.subject) : std::nullopt;
  const bool counts_processes = limit >= LimitKind::pids_max && limit <= LimitKind::host_pids;
  const std::string_view noun = counted_noun(counts_processes ? FindingKind::processes : finding.kind);
  std::string amount = finding.count && !noun.empty() ? count_of(*finding.count, noun) : "";
  if (finding.bytes) amount += (amount.empty() ? "" : ", ") + format_size(*finding.bytes);
  return amount;
}

std::string headline_of(const Finding& finding) {
  const std::string amount = amount_of(finding);
  return literal(finding.what, 300) + (amount.empty() ? "" : " (" + amount + ")");
}

std::string blame_of(const Finding& finding) {
  const std::vector<std::string> tests = full_test_names(finding);
  return finding.one_of ? "one of " + some_names(tests, 3) : some_names(tests, 1);
}

std::string victims_of(const Finding& finding) {
  return finding.victims == finding.tests ? "" : some_names(finding.victims, 3);
}

std::string job_of(const Job& job) {
  std::string text;
  for (const std::string& part : {literal(job.repository, 80), literal(job.branch, 80), commit_of(job),
                                  linked_literal(job.name, job.url, 80)}) {
    if (!part.empty()) text += (text.empty() ? "" : " ") + part;
  }
  return text;
}

std::string commit_of(const Job& job) {
  return linked_literal(job.commit.substr(0, 10), SourceLinks(job, "").commit());
}

std::string place_of(const Frame& frame, std::string_view directory) {
  std::string_view file = frame.file;
  if (directory.size() > 1 && file.starts_with(std::string(directory) + '/'))
    file.remove_prefix(directory.size() + 1);
  return frame.line ? fmt::format("{}:{}", file, *frame.line) : std::string(file);
}

std::string origin_of(const Finding& finding, const SourceLinks& links) {
  const std::vector<Place> places = places_of(finding, links.directory());
  if (places.empty()) return {};
  return linked_literal(describe_frame(places.front().frame), links.line(places.front().frame));
}

Badge badge_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::clean: return {"clean", Tone::good};
    case Verdict::suspect: return {"suspect", Tone::warning};
    case Verdict::no_tests: return {"no tests", Tone::warning};
    default: return {std::string(name_of(verdict)), Tone::bad};
  }
}

Badge badge_of(const Report& report) {
  if (report.run.verdict != Verdict::clean) return badge_of(report.run.verdict);
  if (saw_only_stand_ins(report.run)) return {"partly checked", Tone::warning};
  const bool has_known = std::ranges::any_of(report.findings, is_known_from_baseline);
  return {has_known ? "passes its baseline" : "clean", Tone::good};
}

Badge badge_of(Severity severity) {
  const Tone milder = severity == Severity::suspect ? Tone::warning : Tone::neutral;
  return {std::string(name_of(severity)), severity >= Severity::leak ? Tone::bad : milder};
}

std::string with_code_marked(std::string_view advice) {
  std::string text;
  while (true) {
    const auto open = advice.find('`');
    const auto close = open == std::string_view::npos ? open : advice.find('`', open + 1);
    if (close == std::string_view::npos) return text + printable(advice);
    text += printable(advice.substr(0, open)) + literal(advice.substr(open + 1, close - open - 1));
    advice.remove_prefix(close + 1);
  }
}

std::string fate_of(const Finding& finding) {
  return is_by_finaliser(finding.fate)      ? "closed only by a finaliser"
         : finding.fate == Fate::ended_late ? "ran on beside later tests"
                                            : "";
}

std::vector<std::string> unchecked_of(const Run& run) {
  std::vector<std::string> sentences = run.unchecked;
  for (const RunnerView& runner : run.runners) {
    const auto names_it = [&](const std::string& sentence) {
      return sentence.starts_with(runner.name + " ");
    };
    if (runner.finer.empty() || std::ranges::any_of(run.unchecked, names_it)) continue;
    sentences.push_back(fmt::format("{} was seen by {}: {}.", runner.name, runner.resolution, runner.finer));
  }
  return sentences;
}

bool saw_only_stand_ins(const Run& run) {
  return run.stand_in_count > 0 && run.stand_in_count == run.test_count;
}

Listing listing_of(const Stack& stack, const StackView& view) {
  Listing listing{.title = stack_title(stack, view)};
  const bool folds = view.folds && origin_frame(stack, view.directory);
  for (std::size_t at = 0; at < stack.frames.size();) {
    const std::size_t folded = folds ? foldable_from(stack, at, view.directory) : 0;
    // The project's own frames are never cut.
    if (listing.lines.size() >= view.most_lines && folded < stack.frames.size() - at) {
      const auto rest = std::span(stack.frames).subspan(at);
      const auto is_own = [&](const Frame& frame) {
        return folds && role_of(frame, view.directory) == FrameRole::project;
      };
      const auto skipped = std::ranges::find_if(rest, is_own) - rest.begin();
      if (skipped > 0) listing.lines.push_back(count_of(skipped, "more frame"));
      at += skipped;
      if (at < stack.frames.size()) listing.lines.push_back(line_of_frame(stack.frames[at++], view));
    } else if (folded > 1) {
      listing.lines.push_back(fmt::format("… {} frames of the runner or the runtime", folded));
      at += folded;
    } else {
      listing.lines.push_back(line_of_frame(stack.frames[at++], view));
    }
  }
  if (!stack.note.empty()) listing.lines.push_back(literal(stack.note));
  return listing;
}

std::string_view file_of_test(std::string_view name) {
  const std::string_view file = name.substr(0, std::min(name.find("::"), name.find(" > ")));
  const std::string_view extension = base_name(file).substr(base_name(file).rfind('.') + 1);
  constexpr std::array kExtensions{"py",  "js",  "mjs", "cjs", "jsx",  "ts",
                                   "mts", "tsx", "rb",  "t",   "bats", "sh"};
  const bool is_source = std::ranges::find(kExtensions, extension) != kExtensions.end();
  return is_source && extension != base_name(file) ? file : "";
}

}  // namespace leakwatch
