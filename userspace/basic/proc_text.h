#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/proc_stat.h"
#include "model/event.h"

// The files of /proc/PID that basic mode reads, as values. proc(5) has their formats.
namespace leakwatch {

struct ProcStatus {
  unsigned uid = 0;
  Bytes memory_bytes = 0;  // as Levels has it
  Bytes shmem_bytes = 0;
  Bytes code_bytes = 0;
  Bytes highest_resident_bytes = 0;  // since its exec, with the pages of files
  Bytes resident_bytes = 0;
};

ProcStatus parse_status(std::string_view text);

// The most memory that a process held between two readings, as far as they show. The kernel keeps only the
// highest resident size so far. Resetting that would change what getrusage tells the suite.
Bytes peak_between(const ProcStatus& before, const ProcStatus& after);

Ending ending_from(int wait_status);

}  // namespace leakwatch
