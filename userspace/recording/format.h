#pragma once

#include "model/units.h"

namespace leakwatch {

// A recording is JSON, one value to a line, in a series of gzip members. The first line names the format,
// each further one is an event, and the last says that nothing is missing. docs/recordings.md has the rules.

inline constexpr const char* kRecordingKey = "leakwatch_recording";
inline constexpr int kRecordingFormat = 1;
inline constexpr std::string_view kRecordingEnd = R"({"type":"end"})";

inline constexpr Bytes kLongestRecordedLine = 32 * kMiB;

}  // namespace leakwatch
