#pragma once

#include "model/disk_events.h"

namespace leakwatch {

// A file or a folder that a run created. It may have gone since.
struct MadeFile {
  FileCreated created;
  double born_after = 0;  // Unix seconds
  double born_before = 0;
  int pid = 0;
  std::vector<int> tests;  // none outside the tests

  const std::string& path() const { return created.path; }
};

}  // namespace leakwatch
