#include "engine/guards/runtime_stacks.h"

#include <algorithm>

#include "model/text.h"
#include "runners/printed_stacks.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxPrintedBytes = 1 << 20;

}  // namespace

const LiveProcess* RuntimeStacks::process_to_ask(const RunState& state, Focus focus) {
  const LiveProcess* best = nullptr;
  const auto rank = [&](const LiveProcess& process) {
    return std::pair(process.record.pid == focus.pid, process.footprint.bytes());
  };
  for (const auto& [pid, process] : state.processes()) {
    const bool is_of_interest = (pid == focus.pid && focus.tid != 0) || !state.tests_behind(process).empty();
    const bool can = runtime_of(process.program).stack_signal != 0 && is_of_interest;
    if (can && (!best || rank(process) > rank(*best))) best = &process;
  }
  return best;
}

bool RuntimeStacks::take(const Event& event) {
  if (event.pid != pid_) return false;
  const auto* boundary = std::get_if<Boundary>(&event.what);
  if (!boundary || boundary->channel != Channel::output) return std::holds_alternative<Exited>(event.what);
  if (printed_.size() < kMaxPrintedBytes) printed_ += boundary->text;
  return std::ranges::any_of(runtime_->stack_end_phrases,
                             [&](std::string_view phrase) { return contains(boundary->text, phrase); });
}

std::vector<Stack> RuntimeStacks::stacks() const { return parse_printed_stacks(printed_, *runtime_, pid_); }

}  // namespace leakwatch
