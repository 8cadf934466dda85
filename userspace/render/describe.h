#pragma once

#include "model/incident.h"
#include "model/report.h"
#include "render/document/document.h"

namespace leakwatch {

// A page draws the timeline and lists every test itself, so it asks for the document without them.
// Full is paper with nothing folded or left out.
enum class Medium { paper, page, full };

constexpr std::size_t frames_for(Medium medium) {
  return medium == Medium::full ? SIZE_MAX : medium == Medium::page ? 64 : 16;
}

Document describe_report(const Report& report, Medium medium);
Document describe_incident(const IncidentRecord& record, Medium medium);

// "exit 0", "signal 9 from earlyoom (pid 40)".
std::string ending_of(const Process& process);

}  // namespace leakwatch
