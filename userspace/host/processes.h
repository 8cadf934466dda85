#pragma once

#include <string>
#include <vector>

#include "model/event.h"

// What /proc shows of any process. These can wait on a process that is stuck, so keep them off the
// agent's loop. What cannot be read is left empty.
namespace leakwatch {

std::vector<int> list_pids();

std::optional<unsigned> owner_of_process(int pid);

std::optional<int> parent_of_process(int pid);

// Two processes share a pid namespace if this is the same for both.
std::string pid_namespace_of(int pid);
std::optional<int> pid_in_own_namespace(int pid);

// Its path and arguments, as raw bytes.
Program read_program(int pid);

// The first `most` of its descriptors.
std::vector<Handle> read_open_handles(int pid, std::size_t most);

}  // namespace leakwatch
