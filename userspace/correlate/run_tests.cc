// RunState: boundaries, and the events that belong to the tests between them.
#include "correlate/run_state.h"
#include "runners/marker.h"

namespace leakwatch {
namespace {

constexpr std::size_t kMaxSharedObjects = 100'000;

}  // namespace

TestHost& RunState::host_of(LiveProcess& process) {
  if (!process.host) {
    hosts_.push_back({std::make_unique<TestHost>(tests_, process.enclosing_test(), process.program)});
    process.host = hosts_.back().host.get();
  }
  return *process.host;
}

TestHost::Moment RunState::moment_of(const LiveProcess& process, const Event& event) const {
  const Levels& levels = process.footprint.levels();
  const auto* boundary = std::get_if<Boundary>(&event.what);
  return {.time = event.time,
          .seconds = seconds_at(event.time),
          .pid = event.pid,
          .tid = event.tid,
          .memory_bytes = levels.memory_bytes,
          .code_bytes = boundary ? boundary->code_bytes : 0,
          .handles = levels.handles,
          .release_under_way = boundary && boundary->release_under_way};
}

void RunState::follow(LiveProcess& process, const std::vector<TestBoundary>& boundaries,
                      const TestHost::Moment& moment) {
  for (const TestBoundary& boundary : boundaries) {
    if (process.started_by_repeat) return;  // tests that a repeat runs are part of it
    if (boundary.repeat || process.repeat) {
      follow_repeat(process, boundary, moment);
    } else if (admit(process, boundary) && !host_of(process).follow(boundary, moment)) {
      ++run_.losses["too_many_tests"];
    }
  }
}

void RunState::on(LiveProcess& process, const Event& event, const Boundary& boundary) {
  move(process, boundary.levels, event, false);
  use(process, boundary.usage, event);
  // A child that marks for its parent is the messenger, and nothing that the test has left.
  if (const auto caller = live_.find(boundary.caller_pid);
      caller != live_.end() && boundary.caller_pid != event.pid) {
    if (caller->second.guardian) caller->second.guardian->children().forget(caller->second.id);
  }
  const auto message =
      boundary.channel == Channel::marker ? parse_adapter_message(boundary.text) : std::nullopt;
  if (message) return apply_message(process, *message, event);
  const std::string_view enclosing = process.record.test ? *process.record.test : std::string_view();
  const auto boundaries = process.decoder.decode(boundary, event.tid, process.program, enclosing);
  if (!boundaries.empty()) last_announcement_at_ = event.time;
  follow(process, boundaries, moment_of(process, event));
}

void RunState::on(LiveProcess& process, const Event& event, const HandleSeen& seen) {
  host_of(process).on_handle_seen(seen, event.tid, event.time);
}

void RunState::on(LiveProcess& process, const Event& event, const HandleGone& gone) {
  host_of(process).on_handle_gone(gone.fd, event.time);
}

void RunState::on(LiveProcess& process, const Event&, const Zombies& zombies) {
  host_of(process).on_zombies(zombies.pids);
}

void RunState::on(LiveProcess& process, const Event& event, const ThreadStarted& started) {
  ++process.threads;
  if (process.host)
    process.host->on_thread_started(event.tid, started.creator_tid, process.record.title, event.time);
  charge(process, {.threads_started = 1}, event, false);
}

void RunState::on(LiveProcess& process, const Event& event, const ThreadEnded& ended) {
  process.threads = std::max(process.threads - 1, 1);
  if (process.host) process.host->on_thread_ended(event.tid, event.time, ended.with_its_process);
}

void RunState::on(LiveProcess& process, const Event& event, const ThreadWoke& woke) {
  if (process.host) process.host->on_thread_woke(event.tid, woke.handed_work, event.time);
}

void RunState::count_sample(LiveProcess& process, const OwnedSample& sample, int sign, const Event& event) {
  if (!process.host) return;
  process.host->ledger().note(sample, sign);
  process.host->origins().note(sample, sign);
  for (const auto& [id, tid] : process.host->running()) {
    if (tid != 0 && Owner::test(id) == sample.owner)
      tests_.apply(id, {sign * sample.bytes}, seconds_at(event.time), true);
  }
}

void RunState::on(LiveProcess& process, const Event& event, const MemoryTaken& taken) {
  const Owner owner = process.host ? process.host->owner_for(event.tid) : Owner{};
  const OwnedSample sample{owner, taken.bytes, !owner.is_phase() && !tests_.is_running(owner), taken.origin};
  count_sample(process, sample, +1, event);
  process.memory.take(taken.address, sample,
                      [&](const OwnedSample& gone) { count_sample(process, gone, -1, event); });
}

void RunState::on(LiveProcess& process, const Event& event, const MemoryRemapped& remapped) {
  process.memory.remap(remapped, [&](const OwnedSample& gone) { count_sample(process, gone, -1, event); });
}

void RunState::on(LiveProcess& process, const Event& event, const SharedObjectCreated& created) {
  if (process.is_in_repeat()) return;
  const Owner in_process = process.host ? process.host->owner_for(event.tid) : Owner{};
  const Owner owner = in_process.is_phase() ? process.owner : in_process;
  if (shared_objects_.size() < kMaxSharedObjects)
    shared_objects_.push_back({created, owner, event.pid, seconds_at(event.time)});
}

}  // namespace leakwatch
