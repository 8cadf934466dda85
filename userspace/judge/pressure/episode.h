#pragma once

#include <optional>

#include "model/pressure.h"

namespace leakwatch {

enum class EpisodeChange { none, opened, escalated, resolved };

// Turns a level that comes and goes into one alert: it opens at once, never steps down, and ends
// only after a calm. Trouble that returns soon after has to stay away for longer the next time.
class Episode {
 public:
  // `recovered` says that there is room again, as opposed to a pause in the growth.
  EpisodeChange update(Nanos now, std::optional<AlertLevel> level, bool recovered);

  // The highest level of the open episode.
  std::optional<AlertLevel> level() const { return level_; }

 private:
  EpisodeChange open(Nanos now, AlertLevel level);

  std::optional<AlertLevel> level_;
  Nanos troubled_at_{};
  std::optional<Nanos> resolved_at_;
  int relapses_ = 0;
};

bool has_recovered(const MemorySample& sample);

}  // namespace leakwatch
