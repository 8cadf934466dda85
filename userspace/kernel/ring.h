#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "model/result.h"

namespace leakwatch {

// Reads a BPF ring buffer. libbpf's reader maps the whole ring twice so that a record can wrap, which
// doubles its part of the agent's resident memory. This one repeats only what the largest record needs.
class Ring {
 public:
  using OnRecord = std::function<void(std::string_view)>;

  // `bytes` is the map's size.
  static Result<Ring> map(int fd, std::size_t bytes, std::size_t largest_record_bytes);

  // Hands over the records that wait, in order, but no more than `most`. Returns how many there were.
  int consume(int most, const OnRecord& on_record);

  bool empty() const;
  std::size_t bytes() const { return bytes_; }

 private:
  struct Unmapper {
    std::size_t bytes;
    void operator()(char* start) const;
  };
  using Pages = std::unique_ptr<char, Unmapper>;

  Pages consumer_;  // a page that begins with how far we have read
  Pages producer_;  // a page that begins with how far the probes have written; then the records
  const char* records_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace leakwatch
