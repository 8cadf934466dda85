#pragma once

#include "model/fd.h"
#include "model/report.h"

namespace leakwatch {

struct Replay {
  Report report;
  bool is_cut_off = false;  // then the report says so too
};

// An error says what the file is instead, as in "is damaged: …".
Result<Replay> replay_recording(Fd file);

}  // namespace leakwatch
