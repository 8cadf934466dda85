#include "kernel/ring.h"

#include <linux/bpf.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <optional>

namespace leakwatch {
namespace {

constexpr int kYieldsForARecord = 1000;

template <typename Word>
Word load_shared(const char* place) {
  return __atomic_load_n(reinterpret_cast<const Word*>(place), __ATOMIC_ACQUIRE);
}

// A record is written within microseconds, and the caller may be counting on those behind it.
std::optional<std::uint32_t> finished_header(const char* record) {
  for (int yields = 0; yields < kYieldsForARecord; ++yields, sched_yield()) {
    const auto header = load_shared<std::uint32_t>(record);
    if ((header & BPF_RINGBUF_BUSY_BIT) == 0) return header;
  }
  return std::nullopt;
}

}  // namespace

void Ring::Unmapper::operator()(char* start) const { munmap(start, bytes); }

Result<Ring> Ring::map(int fd, std::size_t bytes, std::size_t largest_record_bytes) {
  const auto map_pages = [fd](std::size_t offset, std::size_t length, int access) {
    void* start = mmap(nullptr, length, access, MAP_SHARED, fd, static_cast<off_t>(offset));
    return Pages(start == MAP_FAILED ? nullptr : static_cast<char*>(start), {length});
  };
  const auto page_bytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  Ring ring;
  ring.consumer_ = map_pages(0, page_bytes, PROT_READ | PROT_WRITE);
  ring.producer_ = map_pages(page_bytes, page_bytes + bytes + largest_record_bytes, PROT_READ);
  if (!ring.consumer_ || !ring.producer_) return fail_errno("cannot map the ring buffer");
  ring.records_ = ring.producer_.get() + page_bytes;
  ring.bytes_ = bytes;
  return ring;
}

bool Ring::empty() const {
  return load_shared<std::uint64_t>(consumer_.get()) >= load_shared<std::uint64_t>(producer_.get());
}

int Ring::consume(int most, const OnRecord& on_record) {
  auto position = load_shared<std::uint64_t>(consumer_.get());
  int count = 0;
  for (; count < most && !empty(); ++count) {
    const char* record = records_ + position % bytes_;
    const auto header = finished_header(record);
    if (!header) break;
    const std::uint32_t length = *header & ~BPF_RINGBUF_DISCARD_BIT;
    if (length == *header) on_record({record + BPF_RINGBUF_HDR_SZ, length});
    position += BPF_RINGBUF_HDR_SZ + (length + 7) / 8 * 8;
    __atomic_store_n(reinterpret_cast<std::uint64_t*>(consumer_.get()), position, __ATOMIC_RELEASE);
  }
  return count;
}

}  // namespace leakwatch
