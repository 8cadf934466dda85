#include "agent/service/residency.h"

#include "agent/self_protection.h"

namespace leakwatch {
namespace {

// Available parts of the host's memory.
constexpr double kShortBelow = 0.5;
constexpr double kAmpleAbove = 0.6;

}  // namespace

void Residency::on_event(const Event& event, const WatchedRun*) {
  const auto* sampled = std::get_if<MemorySampled>(&event.what);
  if (!sampled) return;
  const MemorySample& host = sampled->host.sample;
  const double enough = is_short_.value_or(false) ? kAmpleAbove : kShortBelow;
  const bool is_short =
      static_cast<double>(host.available_bytes) < enough * static_cast<double>(host.capacity_bytes);
  if (std::exchange(is_short_, is_short) == is_short) return;
  executor_.submit({JobLane::upkeep}, is_short ? read_in_program : release_program);
}

}  // namespace leakwatch
