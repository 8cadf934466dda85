#include "agent/sources/other_libcs.h"

#include <spdlog/spdlog.h>

#include "kernel/machine.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {
namespace {

// An exec is reported before the loader has mapped anything. No interpreter reaches a test this soon.
constexpr Nanos kFirstLook = 10ms;
constexpr Nanos kLastLook = 3s;
constexpr Nanos kLibcInspectionLimit = 5s;
constexpr Nanos kLibcSweep = 10s;
constexpr std::size_t kMaxWaitingForLibc = 8192;
constexpr std::size_t kMaxLibcs = 128;

}  // namespace

OtherLibcs::OtherLibcs(const Probes& probes, Executor& executor, Clock& clock)
    : probes_(probes), executor_(executor), clock_(clock) {
  if (const auto own = open_own_libc()) own_libc_ = own->id;
}

void OtherLibcs::start(const std::vector<CensusRow>& processes) {
  for (const CensusRow& row : processes) examine_soon(row.pid, std::nullopt, 0s);
}

void OtherLibcs::on_event(const Event& event, const WatchedRun*) {
  const auto* executed = std::get_if<Executed>(&event.what);
  if (!executed) return;
  const ProgramId program{executed->program.device, executed->program.inode,
                          executed->program.mount_namespace};
  if (!on_own_libc_.contains(program)) examine_soon(event.pid, program, kFirstLook);
}

void OtherLibcs::examine_soon(int pid, std::optional<ProgramId> program, Nanos delay) {
  if (waiting_ >= kMaxWaitingForLibc) return;
  ++waiting_;
  const auto conclude = [=, this](Sighting sighting) {
    --waiting_;
    if (sighting == Sighting::own_libc && program) on_own_libc_.insert(*program);
    if (sighting == Sighting::none_yet && program && delay < kLastLook) examine_soon(pid, program, delay * 2);
  };
  clock_.after(delay, [=, this] {
    if (has_ended(pid)) return conclude(Sighting::settled);  // as most have
    executor_.submit_or(
        {JobLane::libcs}, [=, this] { return examine(pid); }, conclude, Sighting::settled);
  });
}

OtherLibcs::Sighting OtherLibcs::examine(int pid) {
  const auto libc = open_libc_of(pid);
  if (!libc) return has_ended(pid) ? Sighting::settled : Sighting::none_yet;
  if (libc->id == own_libc_) return Sighting::own_libc;
  if (!watches_.contains(libc->id)) {
    if (watches_.size() >= kMaxLibcs) {
      spdlog::warn("{} C libraries are watched already, so pytest is not seen in {}", kMaxLibcs, libc->name);
      return Sighting::settled;
    }
    auto links = inspect_libc(*libc, kLibcInspectionLimit).and_then([&](const EnvironmentCalls& calls) {
      return probes_.watch_libc(*libc, calls);
    });
    if (links) {
      spdlog::debug("watching {} of process {}", libc->name, pid);
      watches_[libc->id].links = std::move(*links);
    } else {
      spdlog::warn("pytest would not be seen in process {}: {}", pid, links.error().message);
    }
  }
  watches_[libc->id].users.insert(pid);
  return Sighting::settled;
}

void OtherLibcs::on_tick(Nanos now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + kLibcSweep;
  on_own_libc_.clear();
  executor_.submit({JobLane::libcs}, [this] { release_unused(); });
}

// One at a time, because detaching is slow and a new process may be waiting for its turn.
void OtherLibcs::release_unused() {
  for (auto& [id, watch] : watches_) std::erase_if(watch.users, has_ended);
  const auto unused =
      std::ranges::find_if(watches_, [](const auto& entry) { return entry.second.users.empty(); });
  if (unused == watches_.end()) return;
  watches_.erase(unused);
  executor_.submit({JobLane::libcs}, [this] { release_unused(); });
}

}  // namespace leakwatch
