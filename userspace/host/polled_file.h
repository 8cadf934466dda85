#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "model/fd.h"

namespace leakwatch {

// A file of /proc or /sys that is read again and again. It stays open, which makes a reading one
// system call, and keeps it possible when the host has no descriptor or memory to spare.
class PolledFile {
 public:
  PolledFile() = default;
  explicit PolledFile(const std::string& path);

  explicit operator bool() const { return static_cast<bool>(fd_); }

  // Valid until the next reading. Empty if the file is missing or cannot be read.
  std::string_view read();

  // Absent for anything but a number, such as "max".
  std::optional<std::int64_t> read_number();

 private:
  Fd fd_;
  std::string buffer_;
};

struct WantedField {
  std::string_view key;
  std::int64_t* value;
};

// Reads lines of the form "key 12" or "key: 12 kB". A value whose key is missing is left as it was.
void read_fields(std::string_view text, std::initializer_list<WantedField> fields);

// The number at the start of `text`, after any blanks. It is capped, so that as a count of pages it
// can be turned into bytes.
std::optional<std::int64_t> leading_number(std::string_view text);

// The total of the "some" line of a pressure file, in microseconds.
std::optional<std::int64_t> stalled_microseconds(std::string_view pressure);

}  // namespace leakwatch
