#include "top/state.h"

#include <fmt/core.h>

#include <algorithm>

#include "top/rows.h"

namespace leakwatch {
namespace {

constexpr std::size_t kTrailLength = 30;
constexpr double kTrailStepSeconds = 0.9;

// More than a screen shows. The agent sends those that the default order puts first.
constexpr std::size_t kWorkersWanted = 40;

}  // namespace

void Trails::observe(const LiveSnapshot& snapshot) {
  const bool extend = snapshot.time - extended_at_ >= kTrailStepSeconds || snapshot.time < extended_at_;
  if (extend) extended_at_ = snapshot.time;
  std::map<std::string, std::vector<Bytes>> current;
  for_each_row(snapshot, [&](std::string key, const Gauges& gauges) {
    auto known = by_row_.extract(key);
    std::vector<Bytes> trail = known ? std::move(known.mapped()) : std::vector<Bytes>();
    if (extend || trail.size() < 2) trail.emplace_back();
    if (trail.size() > kTrailLength) trail.erase(trail.begin());
    trail.back() = gauges.bytes;
    current.emplace(std::move(key), std::move(trail));
  });
  by_row_ = std::move(current);
}

const std::vector<Bytes>& Trails::of(const std::string& row_key) const {
  static const std::vector<Bytes> none;
  const auto found = by_row_.find(row_key);
  return found == by_row_.end() ? none : found->second;
}

void take_snapshot(TopState& state, LiveSnapshot snapshot) {
  state.link_trouble.clear();
  state.live.trails.observe(snapshot);
  // What is opened during a pause has no detail view yet, and gets the first that comes.
  if (state.held && state.held->snapshot && !state.past && state.opened) {
    std::optional<FocusDetail>& held = state.held->snapshot->detail;
    if (!held || held->focus != *state.opened) held = snapshot.detail;
  }
  if (state.opened && !state.held && !find_run(snapshot, state.opened->run)) {
    state.message = fmt::format("The run has ended: leakwatch report {}", state.opened->run);
    state.opened.reset();
  }
  state.live.snapshot = std::move(snapshot);
}

LiveRequest wanted_by(const TopState& state) {
  const bool needs_all = state.sort != SortKey::growth || !state.filter.empty() || !state.cursor_key.empty();
  return {needs_all ? std::nullopt : std::optional(kWorkersWanted), state.opened};
}

const RunNow* find_run(const LiveSnapshot& snapshot, std::string_view id) {
  const auto found = std::ranges::find(snapshot.runs, id, &RunNow::id);
  return found == snapshot.runs.end() ? nullptr : &*found;
}

}  // namespace leakwatch
