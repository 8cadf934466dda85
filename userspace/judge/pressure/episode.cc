#include "judge/pressure/episode.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr Nanos kCalmAfterRecovery = 30s;
constexpr Nanos kCalmWhileFull = 5min;
constexpr Nanos kRelapseWithin = 10min;
constexpr int kMaxRelapses = 4;  // each doubles the calm

}  // namespace

EpisodeChange Episode::update(Nanos now, std::optional<AlertLevel> level, bool recovered) {
  if (level) {
    troubled_at_ = now;
    if (!level_) return open(now, *level);
    if (*level <= *level_) return EpisodeChange::none;
    level_ = level;
    return EpisodeChange::escalated;
  }
  const Nanos calm = std::max(kCalmAfterRecovery * (1 << relapses_), recovered ? 0ns : kCalmWhileFull);
  if (!level_ || now - troubled_at_ < calm) return EpisodeChange::none;
  level_.reset();
  resolved_at_ = now;
  return EpisodeChange::resolved;
}

EpisodeChange Episode::open(Nanos now, AlertLevel level) {
  const bool relapse = resolved_at_ && now - *resolved_at_ < kRelapseWithin;
  relapses_ = relapse ? std::min(relapses_ + 1, kMaxRelapses) : 0;
  level_ = level;
  return EpisodeChange::opened;
}

bool has_recovered(const MemorySample& sample) { return sample.available_bytes > sample.capacity_bytes / 4; }

}  // namespace leakwatch
