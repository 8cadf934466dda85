#pragma once

#include "codec/declare.h"
#include "model/report.h"
#include "model/run_settings.h"

namespace leakwatch {

// "watch": begin a run at the process that connected. The same connection then sends "finish", with the
// command's "exit_status", whose reply is the report; or "cancel", if the command never started.
struct WatchRequest {
  std::string command;
  std::string directory;
  Job job;
  RunSettings settings;
  bool record = false;      // send the run's recording, piece by piece
  bool can_resume = false;  // reply with a RunTicket, and not with the run's id alone
};

// What a client needs to find its run again under the next agent.
struct RunTicket {
  std::string run;
  int root_pid = 0;  // as the agent sees it
  double started_at = 0;
};

// "resume": from the parent of the run's first process, on a new connection. The reply is one of the two
// below.
struct ResumeRequest {
  RunTicket ticket;
  WatchRequest watch;
};

inline constexpr std::string_view kResumed = "resumed";       // go on as after "watch"
inline constexpr std::string_view kAlreadyStored = "stored";  // ask the store for the report

LEAKWATCH_DECLARE_JSON(WatchRequest);
LEAKWATCH_DECLARE_JSON(RunTicket);
LEAKWATCH_DECLARE_JSON(ResumeRequest);

}  // namespace leakwatch
