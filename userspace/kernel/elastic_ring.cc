#include "kernel/elastic_ring.h"

#include <bpf/bpf.h>

namespace leakwatch {
namespace {

constexpr int kOnlyKey = 0;

}  // namespace

Result<ElasticRing> ElasticRing::map(int fd, std::size_t bytes, int holder_fd,
                                     std::size_t largest_record_bytes) {
  auto own = Ring::map(fd, bytes, largest_record_bytes);
  if (!own) return fail(own.error());
  ElasticRing ring;
  ring.holder_fd_ = holder_fd;
  ring.largest_record_bytes_ = largest_record_bytes;
  ring.own_ = std::move(*own);
  ring.readiness_.watch(fd, fd, EPOLLIN | EPOLLET);
  return ring;
}

Result<> ElasticRing::grow_to(std::size_t bytes) {
  if (is_grown_ || bytes <= own_.bytes()) return {};
  if (!larger_) {
    Fd map(bpf_map_create(BPF_MAP_TYPE_RINGBUF, "larger_ring", 0, 0, static_cast<__u32>(bytes), nullptr));
    if (!map) return fail_errno("cannot make a ring buffer");
    auto larger = Ring::map(map.get(), bytes, largest_record_bytes_);
    if (!larger) return fail(larger.error());
    readiness_.watch(map.get(), map.get(), EPOLLIN | EPOLLET);
    larger_map_ = std::move(map);
    larger_ = std::move(*larger);
  }
  const int fd = larger_map_.get();
  is_grown_ = bpf_map_update_elem(holder_fd_, &kOnlyKey, &fd, BPF_ANY) == 0;
  return is_grown_ ? Result<>() : fail_errno("cannot give the probes a ring buffer");
}

void ElasticRing::shrink() {
  if (is_grown_) is_grown_ = bpf_map_delete_elem(holder_fd_, &kOnlyKey) != 0;
}

void ElasticRing::consume(int most, const Ring::OnRecord& on_record) {
  if (larger_ && !is_grown_) {
    most -= larger_->consume(most, on_record);
    if (!larger_->empty()) return;
  }
  if (!is_grown_) {
    larger_.reset();
    larger_map_ = Fd();
  }
  most -= own_.consume(most, on_record);
  if (larger_ && own_.empty()) larger_->consume(most, on_record);
}

}  // namespace leakwatch
