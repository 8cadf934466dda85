#pragma once

#include <cstdint>
#include <span>

namespace leakwatch {

// Tells the probes what each system call means to them: an lw_call for each number. A call that is
// missing here costs only detail, since the descriptor table itself is read at every boundary.
void fill_syscall_table(std::span<std::uint8_t> table);

}  // namespace leakwatch
