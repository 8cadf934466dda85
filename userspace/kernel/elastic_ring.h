#pragma once

#include <optional>

#include "kernel/readiness.h"
#include "kernel/ring.h"

namespace leakwatch {

// The ring that the probes write to, which can grow for a while. The kernel cannot resize one, so a larger
// ring is put in a map where the probes look first. Whichever they have left is read to its end before the
// other.
class ElasticRing {
 public:
  static Result<ElasticRing> map(int fd, std::size_t bytes, int holder_fd, std::size_t largest_record_bytes);

  // Readable when the probes ask for a wake-up. Poll it edge-triggered.
  int fd() const { return readiness_.fd(); }

  // A change waits until no probe has the old ring in hand, about 20 ms. If it fails, the old ring stays.
  Result<> grow_to(std::size_t bytes);
  void shrink();

  // As Ring has it. `on_record` may make it grow.
  void consume(int most, const Ring::OnRecord& on_record);

 private:
  int holder_fd_ = -1;
  std::size_t largest_record_bytes_ = 0;
  Readiness readiness_;
  Ring own_;
  Fd larger_map_;
  std::optional<Ring> larger_;
  bool is_grown_ = false;
};

}  // namespace leakwatch
