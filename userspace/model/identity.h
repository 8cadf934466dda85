#pragma once

#include <compare>
#include <cstdint>

namespace leakwatch {

// One process, told apart from any other that has had its pid since the boot.
struct Identity {
  int pid = 0;
  std::uint64_t born_ns = 0;  // on CLOCK_BOOTTIME

  auto operator<=>(const Identity&) const = default;
};

}  // namespace leakwatch
