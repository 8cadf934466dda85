#pragma once

#include <vector>

#include "codec/declare.h"
#include "model/report.h"
#include "store/store.h"

namespace leakwatch {

// What was still there when one run ended. It may have gone since.
struct RunLeftovers {
  std::string run;
  double started_at = 0;
  std::vector<Process> processes;
  std::vector<SharedMemory> shared_memory;  // but for what is among `files`
  std::vector<LeftFile> files;
  std::vector<Container> containers;
  std::string ran_in;  // the start of the id of the container that the run itself was in
};

LEAKWATCH_DECLARE_JSON(RunLeftovers);

// Of the runs of one boot that were seen to end, newest first; or of the one whose id starts so.
Result<std::vector<RunLeftovers>> list_leftovers(Database& database, const Viewer& viewer,
                                                 const std::string& boot_id, const std::string& run_id);

}  // namespace leakwatch
