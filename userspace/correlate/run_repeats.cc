// RunState: the repeats of `--confirm`, and what adapters report.
#include "correlate/run_state.h"

namespace leakwatch {

void RunState::follow_repeat(LiveProcess& process, const TestBoundary& boundary,
                             const TestHost::Moment& moment) {
  TestHost& host = host_of(process);
  if (boundary.verb == TestBoundary::Verb::begin) {
    if (process.repeat) return;  // a subtest is part of the repeat around it
    process.repeat = repeats_.begin(boundary.name, process.id);
    process.repeated_test = boundary.name;
    host.set_repeat(process.repeat, boundary, moment);
    return;
  }
  if (!process.repeat) return;
  if (boundary.verb != TestBoundary::Verb::end || boundary.name != process.repeated_test) {
    if (boundary.heap) host.set_repeat(process.repeat, boundary, moment);
    return;
  }

  const int repeat = *std::exchange(process.repeat, std::nullopt);
  host.set_repeat(std::nullopt, boundary, moment);
  const int first = repeats_.first_judged_with(repeat);
  Repeats::End end{host.live_bytes(), host.reads_heap(), boundary.outcome == "failed", boundary.tasks,
                   host.things_of_repeats(first)};
  std::set<std::pair<int, std::string>> children;  // in an order that a replay gives too
  for (const auto& [pid, other] : live_) {
    if (other.started_by_repeat >= first) children.emplace(*other.started_by_repeat, other.program.path);
  }
  for (const auto& [by, program] : children)
    end.things.push_back({by, FindingKind::processes, "process", program});
  repeats_.end(repeat, end);
}

void RunState::apply_message(LiveProcess& process, const AdapterMessage& message, const Event& event) {
  if (process.started_by_repeat) return;
  if (message.verb == AdapterMessage::Verb::unrepeated) {
    repeats_.note_unrepeated(message.name, message.text);
  } else if (!host_of(process).apply_message(message, event.tid, event.time)) {
    ++run_.losses["too_many_tasks"];
  }
}

}  // namespace leakwatch
