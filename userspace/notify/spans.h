#pragma once

#include <cstddef>
#include <string>

#include "model/report.h"
#include "notify/attempt.h"

// A run as one OpenTelemetry trace: span 0 is the run, and span N its Nth test.
namespace leakwatch {

inline std::size_t span_count(const Report& report) { return report.tests.size() + 1; }

// The OTLP/HTTP request, in JSON, for the spans from `first` up to `last`.
std::string otlp_payload(const Report& report, std::size_t first, std::size_t last);

// What the body of a successful reply says of a partial success.
Attempt read_otlp_reply(std::string_view body);

// The address that takes traces, from the receiver's.
std::string otlp_traces_url(std::string url);

}  // namespace leakwatch
