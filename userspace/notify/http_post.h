#pragma once

#include <stop_token>
#include <string>

#include "notify/attempt.h"

namespace leakwatch {

// Each posts JSON for at most ten seconds, and follows no redirect. A failed connection is worth another try.

// So is a time-out, a rate limit, or a fault of the server's that may pass.
Attempt post_alert(const std::string& url, const std::string& body, const std::stop_token& stop);

// OTLP allows another try only after 429, 502, 503 and 504, and may take a request in part.
Attempt post_spans(const std::string& url, const std::string& body, const std::stop_token& stop);

}  // namespace leakwatch
