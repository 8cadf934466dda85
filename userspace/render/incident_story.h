#pragma once

#include <string>
#include <vector>

#include "model/incident.h"

namespace leakwatch {

// Three sentences: what happened, who caused it, and how it went. Names are marked as literals.
std::vector<std::string> story_of(const IncidentRecord& record);

// When it came to its worst: the first kill, the last record before the host went down, or the start.
double climax_of(const IncidentRecord& record);

// False where a guard stopped a run and no alert was raised: then nothing had to recover.
bool is_about_memory(const Incident& incident);

// The party's test, as a link. It must have one.
std::string test_of(const Party& party, std::size_t limit = 200);

// "postgres (pid 812)": a process by the program that it executed, whatever it calls itself.
std::string process_of(const Party& party);

}  // namespace leakwatch
