#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace leakwatch {

// What ties one process to another, short of descent.
struct Kinship {
  int pid = 0;
  int session = 0;
  std::string program;
  std::array<std::uint64_t, 2> outputs{};  // the inodes of its stdout and stderr; 0 where unknown
  bool has_just_ended = false;
  bool is_in_a_test = false;
};

// A process whose parent came and went between two looks is first seen as the subreaper's child. This finds
// the known process that it most likely descends from. Where the signs do not single one out it gives 0,
// and no test is blamed.
int likely_ancestor(const Kinship& orphan, std::span<const Kinship> known, int session_of_run);

}  // namespace leakwatch
