#pragma once

#include <string>
#include <vector>

#include "model/incident.h"

namespace leakwatch {

// Three sentences: what happened, who caused it, and how it went. Names are marked as literals.
std::vector<std::string> story_of(const IncidentRecord& record);

// When it came to its worst: the first kill, the last record before the host went down, or the start.
double climax_of(const IncidentRecord& record);

// "postgres (pid 812)": a process by the program that it executed, whatever it calls itself.
std::string process_of(const Party& party);

}  // namespace leakwatch
