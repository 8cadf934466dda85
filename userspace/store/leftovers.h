#pragma once

#include <vector>

#include "codec/declare.h"
#include "model/report.h"
#include "store/store.h"

namespace leakwatch {

// A process that was still running when its run ended. It may have ended since.
struct Leftover {
  std::string run;
  Process process;
};

LEAKWATCH_DECLARE_JSON(Leftover);

// Of the runs of one boot that were seen to end, newest first; or of the one whose id starts so.
Result<std::vector<Leftover>> list_leftovers(Database& database, const Viewer& viewer,
                                             const std::string& boot_id, const std::string& run_id);

}  // namespace leakwatch
