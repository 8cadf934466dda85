#pragma once

namespace leakwatch {

// The agent must work best when the host is at its worst. This keeps it in memory, ahead in the run
// queue and out of the OOM killer's reach, as far as its privileges allow.
void protect_from_memory_pressure();

// Reads every page of the program's own file into memory, or lets go of them all until each is used again.
void read_in_program();
void release_program();

// Gives back what a large run or report has left free in the heap. It takes milliseconds.
void return_free_memory();

}  // namespace leakwatch
