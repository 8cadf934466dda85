#pragma once

#include "judge/pressure/series.h"
#include "model/pressure.h"

namespace leakwatch {

// Whether next to nothing is free, so that whatever grows pushes something else out.
bool is_under_reclaim(const MemorySample& sample);

// Tells from the samples of one scope whether its growth will use up its headroom.
//
// Nothing tells a leak from a job that is about to stop, except that a leak goes on. So growth is
// looked for over windows from half a second to hours, and is projected the further the longer it has
// lasted. Every size is a part of the scope's capacity, so that one rule fits a container and a host.
class Forecaster {
 public:
  Forecast update(const MemorySample& sample);

  // Whether memory moves enough to be worth ten samples a second.
  bool restless() const { return restless_; }

  // The part of the last second in which some task waited for memory.
  std::optional<double> pressure() const;

 private:
  struct Growth {
    Nanos window{};
    double bytes_per_second = 0;
    Bytes risen_bytes = 0;
    bool alarming = false;
  };

  bool cache_is_hot(const MemorySample& sample) const;
  Bytes headroom_before_swap(const MemorySample& sample) const;
  Growth growth_over(Nanos window, const MemorySample& sample, Bytes headroom) const;
  Growth steadiest_growth(const MemorySample& sample, Bytes headroom) const;
  bool is_swapping(const MemorySample& sample) const;
  bool is_thrashing(const MemorySample& sample) const;
  bool is_imminent(const MemorySample& sample, const Growth& growth, Bytes headroom) const;
  bool jumped_to_the_brink(const MemorySample& sample) const;

  AgingSeries held_;
  AgingSeries swapped_out_;
  AgingSeries refaulted_;
  AgingSeries stalled_ns_;
  bool restless_ = false;
};

}  // namespace leakwatch
