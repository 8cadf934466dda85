#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "model/fd.h"
#include "model/result.h"

namespace leakwatch {

// A program to start. It gets the default signals, and of our descriptors only those named here.
struct Spawn {
  static constexpr int kNull = -1;  // stands for /dev/null

  std::vector<std::string> words;
  std::string path;                                     // by default the first word, looked for on PATH
  std::optional<std::vector<std::string>> environment;  // by default ours
  int input = kNull;
  int output = kNull;
  int errors = STDERR_FILENO;
  std::vector<int> inherited;  // they keep their numbers
  bool in_own_session = false;
};

Result<pid_t> spawn(Spawn wanted);

// A child starts with a copy of each of our descriptors, which keeps open what we have closed. This waits
// until the children that other threads are starting have closed theirs, for at most a second.
void wait_for_spawns();

// Input for a child. Unlike a pipe, it cannot block the writer.
Result<Fd> file_holding(std::string_view content);

// As exec takes them. The pointers are into `words`.
std::vector<char*> null_ended(std::vector<std::string>& words);

// What waitpid gave, as a shell would report it.
int shell_status(int wait_status);

}  // namespace leakwatch
