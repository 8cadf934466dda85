#include "agent/duties/housekeeping.h"

#include <spdlog/spdlog.h>

#include "kernel/machine.h"
#include "store/retention.h"

namespace leakwatch {
namespace {

constexpr Nanos kPruneInterval = 1min;

}  // namespace

void Housekeeping::on_tick(Nanos now) {
  if (now < next_at_ || is_pruning_) return;
  next_at_ = now + kPruneInterval;
  is_pruning_ = true;
  agent_.archive.submit([limits = agent_.settings.store](
                            Database& database) { return prune_store(database, limits, unix_now()); },
                        [this](const Result<Bytes>& size) {
                          is_pruning_ = false;
                          store_bytes_ = size.value_or(store_bytes_);
                          if (!size) spdlog::error("cannot prune the store: {}", size.error().message);
                        });
}

}  // namespace leakwatch
