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

// "resume": from the parent of the run's first process, on a new connection. The reply is a ticket that
// replaces the old one, since a run that was never saved gets a new id.
struct ResumeRequest {
  RunTicket ticket;
  WatchRequest watch;
};

// The reply instead, where the run has ended and the client should ask the store for its report.
inline constexpr std::string_view kAlreadyStored = "stored";

LEAKWATCH_DECLARE_JSON(WatchRequest);
LEAKWATCH_DECLARE_JSON(RunTicket);
LEAKWATCH_DECLARE_JSON(ResumeRequest);

}  // namespace leakwatch
