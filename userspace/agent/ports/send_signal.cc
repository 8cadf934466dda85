#include "agent/ports/send_signal.h"

#include <spdlog/spdlog.h>

#include "symbolize/live/process_directory.h"

namespace leakwatch {

SignalOutcome send_signal(Identity identity, int signal, const Viewer& authority) {
  const auto process = ProcessDirectory::open(identity);
  const auto credentials = process ? process->credentials() : std::nullopt;
  if (!credentials) return SignalOutcome::gone;
  if (!may_signal(authority, *credentials)) return SignalOutcome::denied;

  const int error = process->send(signal);
  if (error != EPERM) return error == 0 ? SignalOutcome::sent : SignalOutcome::gone;
  spdlog::error("cannot signal pid {}: the agent lacks CAP_KILL", identity.pid);
  return SignalOutcome::denied;
}

}  // namespace leakwatch
