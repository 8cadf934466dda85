#pragma once

#include <functional>
#include <stop_token>

#include "notify/attempt.h"

namespace leakwatch {

struct RetryPolicy {
  int attempts = 8;
  Nanos first_wait = 1s;  // it doubles each time
  Nanos longest_wait = 5min;
};

// Tries until it is done, refused or out of attempts, and returns the last. It waits at least as long as
// the receiver asks.
Attempt with_retries(const std::function<Attempt()>& attempt, const RetryPolicy& policy,
                     const std::stop_token& stop);

void sleep_unless_stopped(Nanos time, const std::stop_token& stop);

}  // namespace leakwatch
