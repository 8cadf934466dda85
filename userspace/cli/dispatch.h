#pragma once

#include <string>
#include <vector>

namespace leakwatch {

// Runs the command that the words name, and returns the exit status.
int dispatch(std::vector<std::string> words);

}  // namespace leakwatch
