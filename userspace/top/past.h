#pragma once

#include "top/state.h"

// The stored history, shown as the snapshots that it allows.
namespace leakwatch {

// How much to load on either side of a moment.
inline constexpr double kPastMarginSeconds = 300;

// Whether the stretch that was loaded is enough to show the moment.
bool is_loaded(const Past& past);

// Absent if nothing was recorded then. The history holds no test's memory over time, so a test has its rise.
// `host` gives what the history lacks: the name and the sizes.
std::optional<LiveSnapshot> snapshot_at(const HostHistory& recording, double time, const HostNow& host);

// Makes `state.past` the scene that is shown.
void show_past(TopState& state);

// Goes to the moment at which an incident was worst.
void take_incident(TopState& state, IncidentRecord record);

}  // namespace leakwatch
