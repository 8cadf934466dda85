#include "notify/retry.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <random>

namespace leakwatch {
namespace {

// Many hosts lose the same receiver at the same moment, and should not all come back at once.
Nanos with_jitter(Nanos wait) {
  thread_local std::minstd_rand random(std::random_device{}());
  return Nanos(std::uniform_int_distribution(wait.count() / 2, wait.count())(random));
}

}  // namespace

Attempt with_retries(const std::function<Attempt()>& attempt, const RetryPolicy& policy,
                     const std::stop_token& stop) {
  Nanos wait = policy.first_wait;
  for (int tries = 1;; ++tries, wait = std::min(2 * wait, policy.longest_wait)) {
    Attempt result = attempt();
    if (result.delivery != Delivery::try_again || tries == policy.attempts) return result;
    if (result.retry_after > policy.longest_wait) return result;  // to come back sooner would disobey it
    sleep_unless_stopped(std::max(result.retry_after, with_jitter(wait)), stop);
    if (stop.stop_requested()) return result;
  }
}

void sleep_unless_stopped(Nanos time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
}

}  // namespace leakwatch
