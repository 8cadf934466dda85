#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "symbolize/architecture.h"

// What is needed of a process to read its stacks, whether it is stopped now or was sampled earlier.
namespace leakwatch {

// A stretch of executable memory and the file behind it.
struct Mapping {
  Address start = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  std::string path;  // as the process knows it
  int fd = -1;       // borrowed; -1 if the file could not be opened

  bool operator==(const Mapping&) const = default;
};

// Fills all of the buffer, or returns false.
using Memory = std::function<bool(Address, std::span<char>)>;

template <typename T>
std::optional<T> read_value(const Memory& memory, Address address) {
  T value{};
  if (!memory(address, {reinterpret_cast<char*>(&value), sizeof value})) return std::nullopt;
  return value;
}

// Both borrow their argument.
Memory memory_of_file(int fd);
Memory memory_of_copy(Address start, std::string_view bytes);

}  // namespace leakwatch
