#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/units.h"

namespace leakwatch {

// A file or a folder that a test made in a temporary place, and that outlived the run.
struct LeftFile {
  std::string path;
  bool is_folder = false;
  int pid = 0;  // of its creator
  std::optional<std::string> test;
  std::int64_t count = 0;  // of files and folders, itself included
  Bytes bytes = 0;
  std::string fingerprint;  // changes when anything in it is written, read, added or replaced
  bool shared = false;      // it holds something that the run did not make
  bool allowed = false;
};

}  // namespace leakwatch
