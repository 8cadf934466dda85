#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/units.h"

namespace leakwatch {

// The `stat` of a process or of a thread.
struct ProcStat {
  std::string title;
  char state = 0;
  int parent_pid = 0;
  int session = 0;
  bool is_exiting = false;
  bool forked_only = false;  // it has not executed since its fork
  std::int64_t minor_faults = 0;
  std::int64_t major_faults = 0;
  std::uint64_t faults_of_children = 0;  // it rises with each child that is waited for
  Nanos cpu{};                           // in whole ticks
  int threads = 0;
  std::uint64_t born_ns = 0;
  std::uint64_t mapped_bytes = 0;  // 0 once it has given up its memory
  std::uint64_t resident_pages = 0;
  // Where its code starts and ends, and where its stack starts. An exec changes them.
  std::array<std::uint64_t, 3> layout{};
  int wait_status = 0;

  // A main thread that has left before the others is a zombie too.
  bool has_ended() const { return (state == 'Z' || state == 'X') && threads <= 1; }
  // The kernel shows 1 for the addresses, and 0 for the status, to whoever may not inspect the process.
  bool is_hidden() const { return layout[0] == 1; }
};

std::optional<ProcStat> parse_stat(std::string_view text);

}  // namespace leakwatch
