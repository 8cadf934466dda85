#pragma once

#include "codec/declare.h"
#include "model/event.h"

namespace leakwatch {

// Absent for an event that tells of the host, and not of a run.
std::optional<Json> encode_event(const Event& event);

// Absent for a type that a later release has added. A missing key keeps its default.
Result<std::optional<Event>> decode_event(const Json& json);

}  // namespace leakwatch
