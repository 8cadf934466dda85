#include "agent/live_source.h"

#include <sys/epoll.h>

#include "agent/ports/probe_control.h"
#include "agent/ports/signal_control.h"

namespace leakwatch {

LiveSource LiveSource::of(Probes& probes) {
  return {probes, std::make_unique<ProbeControl>(probes), probes.urgent_fd(), EPOLLIN | EPOLLET, &probes};
}

LiveSource LiveSource::of(ProcSource& proc) {
  return {proc, std::make_unique<SignalControl>(proc), proc.urgent_fd(), EPOLLIN};
}

}  // namespace leakwatch
