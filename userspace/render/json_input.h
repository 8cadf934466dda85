#pragma once

#include <array>
#include <streambuf>

#include "model/fd.h"
#include "model/units.h"

namespace leakwatch {

// The text of a JSON document, from memory or from a file. A file is read a block at a time, so one that is
// given by mistake is refused without being loaded.
class JsonInput : public std::streambuf {
 public:
  explicit JsonInput(std::string_view text);
  // A pipe will do.
  JsonInput(const std::string& path, Bytes limit_bytes);

  // The first block. Call it before reading.
  std::string_view opening();
  // Why the text ended early, if it did, as in "cannot be read: …".
  const Result<>& outcome() const { return outcome_; }
  Bytes bytes_read() const { return bytes_read_; }
  // Whether nothing but white space is at or after this place, counted from 1.
  bool ends_before(std::size_t place);

 private:
  int_type underflow() override;
  void take(std::string_view block);

  Fd file_;
  Bytes limit_bytes_ = 0;
  std::array<char, 64 * kKiB> block_{};
  Bytes bytes_read_ = 0;
  Bytes content_bytes_ = 0;  // up to the last that is no white space
  Result<> outcome_;
};

}  // namespace leakwatch
