#include "agent/service/housekeeping.h"

#include <spdlog/spdlog.h>

#include "agent/self_protection.h"
#include "kernel/machine.h"
#include "store/retention.h"

namespace leakwatch {
namespace {

constexpr Nanos kPruneInterval = 1min;
constexpr Nanos kFirstSweep = 100ms;

}  // namespace

void Housekeeping::on_run_judged(const Report&) {
  next_at_ = {};
  sweep_at_ = {};
  sweep_rest_ = kFirstSweep;
}

void Housekeeping::on_tick(Nanos now) {
  // A run's report is held until its client has it, so the heap is swept again, ever more seldom.
  if (now >= sweep_at_ && !finisher_.is_finishing(kAdmin) && executor_.backlog(JobLane::upkeep) == 0) {
    sweep_rest_ = std::min(2 * sweep_rest_, kPruneInterval);
    sweep_at_ = now + sweep_rest_;
    executor_.submit({JobLane::upkeep}, return_free_memory);
  }
  if (now < next_at_ || is_pruning_) return;
  next_at_ = now + kPruneInterval;
  prune();
}

void Housekeeping::prune() {
  is_pruning_ = true;
  store_.submit(
      [limits = settings_.store](Database& database) { return prune_store(database, limits, unix_now()); },
      [this](const Result<Bytes>& size) {
        is_pruning_ = false;
        store_bytes_ = size.value_or(store_bytes_);
        if (!size) spdlog::error("cannot prune the store: {}", size.error().message);
      });
}

}  // namespace leakwatch
