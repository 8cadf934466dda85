#pragma once

#include <optional>
#include <vector>

#include "model/incident.h"

// The figures that an incident's words and its charts share.
namespace leakwatch {

// Times that are read from different clocks may differ by this much.
inline constexpr double kSameMomentSeconds = 0.01;

// A culprit is weighed from samples, its test is measured exactly, and the timeline is read ten times a
// second at most. This gives them one value: the exact one, which the timeline is made to reach. Victims
// come in the order of their kills.
IncidentRecord with_agreeing_figures(IncidentRecord record);

// What the memory chart's bands add up to.
Bytes bytes_in_use(const Incident& incident, const HostPoint& point);

// A party's part of each point: its run's, or else its own. Empty if the timeline does not tell it apart.
std::vector<Bytes> band_of(const IncidentRecord& record, const Party& party);

// When the trouble ended. Of an incident that is still open, when its memory came back for good.
std::optional<double> end_of_trouble(const IncidentRecord& record);

}  // namespace leakwatch
