#include "render/page_json_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "judge/findings/frames.h"
#include "render/describe.h"
#include "render/phrases.h"
#include "render/source_links.h"

namespace leakwatch {
namespace {

constexpr std::size_t kTestPointsCharted = 100'000;
constexpr std::size_t kFindingsLinked = 2000;
constexpr std::size_t kProcessesListed = 2000;
constexpr std::size_t kOriginsDrawn = 1000;
constexpr std::size_t kFramesDrawn = 48;
constexpr std::size_t kInnermostFramesDrawn = 3;
constexpr std::size_t kLongestLabel = 200;

Json leftover_json(const TestLeftover& left) {
  const auto micros = [](std::optional<double> seconds) {
    return seconds ? Json(to_micros(*seconds)) : Json();
  };
  const std::string word = left.type.empty() ? std::string(name_of(left.kind)) : page_text(left.type, 40);
  const bool was_held = left.fate == Fate::held;
  const std::string fate =
      left.fate == Fate::released_before_exit ? "released after the last test" : fate_of({.fate = left.fate});
  return {{"test", left.test},
          {"kind", left.kind},
          {"word", word},
          {"what", left.target.empty() ? word : word + " " + page_text(left.target, kLongestLabel)},
          {"fate", was_held ? "" : fate},
          {"count", left.count},
          {"bytes", left.bytes},
          {"first", micros(left.first_seconds)},
          {"last", micros(left.last_seconds)}};
}

template <typename Started>
std::optional<int> starter_of(const Started& started, const TestFinder& tests) {
  return started.test ? tests.find({.name = *started.test}, to_micros(started.start_seconds)) : std::nullopt;
}

std::vector<int> all_tests_named(const std::vector<std::string>& test_names, const TestFinder& tests) {
  std::vector<int> all;
  for (const std::string& name : test_names)
    std::ranges::copy(tests.all_named(name), std::back_inserter(all));
  return all;
}

// Outside the project's outermost frame, a stack only says that a test ran. So do the runner's frames within.
std::vector<bool> frames_to_fold(std::span<const FrameRole> roles) {
  const auto end_of = [&](FrameRole role) {
    return static_cast<std::size_t>(roles.rend() - std::find(roles.rbegin(), roles.rend(), role));
  };
  const std::size_t own_end = end_of(FrameRole::project);
  const std::size_t end = own_end > 0 ? own_end : std::max(end_of(FrameRole::library), kInnermostFramesDrawn);
  std::vector<bool> folded(roles.size());
  for (std::size_t at = 0; at < roles.size(); ++at) folded[at] = at >= end || roles[at] == FrameRole::runner;
  return folded;
}

Json frame_json(std::string_view name, std::string_view place, std::string url, bool own, bool folded) {
  return {{"name", page_text(name, kLongestLabel)},
          {"place", page_text(place, kLongestLabel)},
          {"url", std::move(url)},
          {"own", own},
          {"folded", folded}};
}

// Stacks are samples of the pages that were taken, and a finding may count only what is alive in them.
Json root_frame_json(const Finding& finding) {
  Bytes sampled = 0;
  for (const Stack& stack : finding.stacks) sampled += std::max<Bytes>(stack.bytes.value_or(0), 0);
  const std::string whole = format_size(finding.bytes.value_or(sampled));
  return frame_json(finding.tests.size() == 1 ? finding.tests.front() : finding.what,
                    whole == format_size(sampled) ? "" : "in samples, for a finding of " + whole, "", false,
                    false);
}

Json stack_json(const Stack& stack, const Json& root, const SourceLinks& links) {
  const auto frames = std::span(stack.frames).first(std::min(stack.frames.size(), kFramesDrawn));
  std::vector<FrameRole> roles;
  for (const Frame& frame : frames) roles.push_back(role_of(frame, links.directory()));
  const std::vector<bool> folded = frames_to_fold(roles);
  Json json = Json::array({root});
  for (std::size_t at = frames.size(); at-- > 0;) {
    json.push_back(frame_json(frames[at].function, place_of(frames[at], links.directory()),
                              links.line(frames[at]), roles[at] == FrameRole::project, folded[at]));
  }
  return json;
}

}  // namespace

Json test_points_json(const Report& report, const Timeline& timeline) {
  std::vector<std::size_t> order(report.tests.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t index) { return report.tests[index].timeline.empty(); });
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) {
    const Bar& bar = timeline.bars[index];
    return std::tuple(bar.blamed, !bar.finished, bar.handles_left > 0, bar.peak_bytes);
  });
  Json json = Json::object();
  std::size_t charted = 0;
  for (const std::size_t index : order) {
    const Test& test = report.tests[index];
    charted += test.timeline.size();
    if (charted > kTestPointsCharted) break;
    json[std::to_string(index)] = column_of(test.timeline, [&](const Point& point) {
      return Json::array(
          {to_micros(point.seconds), point.bytes - test.start_bytes, point.handles - test.start_handles});
    });
  }
  return json;
}

Json leftovers_json(const Report& report, const TestFinder& tests) {
  Json json = Json::array();
  for (const TestLeftover& left : report.leftovers) {
    // The report's own lists of these say more.
    if (left.kind != FindingKind::containers && left.kind != FindingKind::files)
      json.push_back(leftover_json(left));
  }
  for (const Container& container : report.containers) {
    const auto test = container.is_left() && !report.run.live ? starter_of(container, tests) : std::nullopt;
    if (!test) continue;
    json.push_back(leftover_json({*test, FindingKind::containers, "container",
                                  container_name(container.id, container.name), Fate::held, 1,
                                  container.end_bytes, container.start_seconds, container.start_seconds}));
  }
  for (const LeftFile& file : report.files) {
    const auto test = file.test ? tests.find({.name = *file.test, .pid = file.pid}) : std::nullopt;
    if (!test) continue;
    json.push_back(leftover_json({*test, FindingKind::files, file.is_folder ? "folder" : "file", file.path,
                                  Fate::held, file.count, file.bytes}));
  }
  return json;
}

Json containers_json(const Report& report, const TestFinder& tests) {
  Json json = Json::array();
  for (const Container& container : report.containers) {
    const auto test = starter_of(container, tests);
    if (!test) continue;
    const auto point_json = [](const Point& point) {
      return Json::array({to_micros(point.seconds), point.bytes});
    };
    json.push_back({{"test", test},
                    {"name", page_text(container_name(container.id, container.name), 40)},
                    {"points", column_of(curve_of(container), point_json)}});
  }
  return json;
}

Json findings_json(std::span<const FindingGroup> groups, const TestFinder& tests) {
  return column_of(groups.first(std::min(groups.size(), kFindingsLinked)), [&](const FindingGroup& group) {
    const Finding& lead = group.lead();
    const bool harmed_others = !victims_of(lead).empty();
    return Json{{"headline", plain(fmt::format("{}: {}", name_of(lead.severity), headline_of(lead)))},
                {"culprits", all_tests_named(group.tests, tests)},
                {"victims", harmed_others ? all_tests_named(lead.victims, tests) : std::vector<int>()}};
  });
}

// Those that did not exit come first, then the largest.
Json processes_json(const Report& report, const TestFinder& tests, std::size_t longest_name) {
  std::vector<const Process*> listed;
  listed.reserve(report.processes.size());
  for (const Process& process : report.processes) listed.push_back(&process);
  std::ranges::stable_sort(listed, std::greater(), [](const Process* process) {
    return std::pair(process->ending.kind != EndingKind::exited, process->peak_bytes);
  });
  listed.resize(std::min(listed.size(), kProcessesListed));
  return column_of(listed, [&](const Process* process) {
    const bool renamed = !base_name(process->program).starts_with(process->title);
    return Json{
        {"pid", process->pid},
        {"command", page_text(process->command.empty() ? process->program : process->command, longest_name)},
        {"title", renamed ? page_text(process->title, longest_name) : ""},
        {"test", starter_of(*process, tests)},
        {"peakBytes", process->peak_bytes},
        // Older reports count a process's inherited handles, which its run's total leaves out.
        {"peakHandles", std::min(process->peak_handles, report.run.peak_handles)},
        {"ending", ending_of(*process)}};
  });
}

// The stacks that took memory, each from its finding down to its innermost frames.
Json origins_json(std::span<const FindingGroup> groups, const Run& run) {
  const SourceLinks links(run.job, run.directory);
  Json origins = Json::array();
  for (std::size_t index = 0; index < std::min(groups.size(), kFindingsLinked); ++index) {
    for (const Finding& finding : groups[index].findings) {
      const Json root = root_frame_json(finding);
      for (const Stack& stack : finding.stacks) {
        if (stack.bytes.value_or(0) <= 0 || origins.size() == kOriginsDrawn) continue;
        origins.push_back(
            {{"finding", index}, {"bytes", stack.bytes}, {"frames", stack_json(stack, root, links)}});
      }
    }
  }
  return origins;
}

}  // namespace leakwatch
