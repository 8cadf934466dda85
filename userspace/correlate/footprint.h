#pragma once

#include <algorithm>

#include "model/event.h"

namespace leakwatch {

// A process's part of its run's totals, such that pages which several hold are counted once.
class Footprint {
 public:
  // The counters cannot tell whether shared memory is the same as another process's. While
  // `others_have_shmem`, more of it counts only once it has been measured.
  void update(const Levels& levels, bool others_have_shmem) {
    levels_ = levels;
    inherited_bytes_ = std::min(inherited_bytes_, levels.inherited_bytes);
    shmem_share_bytes_ =
        others_have_shmem ? std::min(shmem_share_bytes_, levels.shmem_bytes) : levels.shmem_bytes;
  }

  void update(const SharingMeasured& sharing) {
    inherited_bytes_ = std::min(inherited_bytes_, sharing.still_inherited_bytes);
    shmem_share_bytes_ = std::min(sharing.shmem_share_bytes, levels_.shmem_bytes);
  }

  // Its parent has gone, and no longer counts up to `bytes` of the pages that they shared.
  void take_over(Bytes bytes) { inherited_bytes_ -= std::min(inherited_bytes_, bytes); }

  Bytes bytes() const {
    const Bytes private_bytes = levels_.memory_bytes - levels_.shmem_bytes - inherited_bytes_;
    return std::max<Bytes>(private_bytes, 0) + shmem_share_bytes_;
  }
  int handles() const { return levels_.handles - levels_.inherited_handles; }

  // What it is taken to share with its parent.
  Bytes inherited_bytes() const { return std::min(inherited_bytes_, levels_.inherited_bytes); }
  Bytes shmem_share_bytes() const { return shmem_share_bytes_; }
  const Levels& levels() const { return levels_; }

 private:
  Levels levels_;
  Bytes inherited_bytes_ = INT64_MAX;
  Bytes shmem_share_bytes_ = 0;
};

}  // namespace leakwatch
