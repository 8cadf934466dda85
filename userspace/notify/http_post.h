#pragma once

#include <stop_token>
#include <string>

#include "notify/attempt.h"

namespace leakwatch {

// Posts JSON, for at most ten seconds. A failed connection and the statuses 429, 502, 503 and 504
// are worth another try. Redirects are not followed.
Attempt post_json(const std::string& url, const std::string& body, const std::stop_token& stop);

}  // namespace leakwatch
