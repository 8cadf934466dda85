#include "basic/proc_source.h"

#include <sys/timerfd.h>

#include <algorithm>
#include <filesystem>

#include "basic/host_census.h"
#include "kernel/machine.h"

namespace leakwatch {
namespace {

constexpr Nanos kPollEvery = 25ms;
constexpr Nanos kPollWithCeilingEvery = 10ms;
constexpr Nanos kLongestPollInterval = 1s;
constexpr int kRestPerPoll = 50;  // so polling takes at most a fiftieth of a core

Nanos own_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * Nanos(1s) + Nanos(time.tv_nsec);
}

}  // namespace

Result<> check_proc() {
  std::error_code missing;
  if (std::filesystem::read_symlink("/proc/self", missing) == std::to_string(getpid())) return {};
  return fail("/proc is missing, or is another pid namespace's",
              "mount a /proc of this namespace, as `unshare --mount-proc` does");
}

Result<std::unique_ptr<ProcSource>> ProcSource::open(const std::string& marker_socket) {
  if (const auto usable = check_proc(); !usable) return fail(usable.error());
  std::unique_ptr<ProcSource> source(new ProcSource);
  if (!source->timer_ || source->urgent_fd() < 0) return fail_errno("cannot make a timer");
  auto server = MarkerServer::listen(marker_socket, source->readiness_);
  if (!server) return fail(server.error());
  source->server_ = std::move(*server);
  return source;
}

ProcSource::ProcSource() : timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  readiness_.watch(timer_.get(), timer_.get());
  handlers_.on_marker = [this](auto& sender, const auto& marker) { return take_marker(sender, marker); };
  handlers_.on_unanswered = [this](const auto&) {
    const bool is_held_up = monotonic_now() - attended_at_ > kPatienceForWatcher / 2;
    if (tree_ && (is_held_up || attended_at_ - was_away_until_ < kPatienceForWatcher))
      ++tree_->losses()[kMarkersUnansweredLoss];
  };
  handlers_.on_hang_up = [this](const MarkerServer::Sender& sender) {
    if (tree_ && sender.socket_inode) tree_->marker_sockets().erase(*sender.socket_inode);
  };
}

Result<> ProcSource::open_run(RunKey run) {
  if (tree_) return fail("basic mode watches one run at a time");
  run_ = run;
  tree_.emplace(run, readiness_, events_);
  attended_at_ = monotonic_now();
  schedule_poll(kPollEvery);
  return {};
}

void ProcSource::close_run(RunKey run) {
  if (run == run_) tree_.reset();
}

Result<> ProcSource::adopt(RunKey, const Adoption& adoption) { return tree_->adopt(adoption.pid); }

Losses ProcSource::losses(RunKey run) const { return tree_ && run == run_ ? tree_->losses() : Losses(); }

bool ProcSource::has_ended(int pid) const { return leakwatch::has_ended(pid); }

// A guard takes a census to find every process that it must stop, so the run is looked at first.
Result<std::vector<CensusRow>> ProcSource::census() {
  if (tree_) tree_->look_at_all();
  std::vector<CensusRow> rows = take_host_census();
  for (CensusRow& row : rows) {
    const FollowedProcess* process = tree_ ? tree_->find(row.pid) : nullptr;
    if (!process || process->stat().born_ns != row.born_ns) continue;
    row.run = run_;
    row.usage = process->usage();
  }
  return rows;
}

// Markers are answered before their events are handed over, so a test does not wait for the engine.
void ProcSource::drain(const Sink& sink) {
  if (std::exchange(draining_, true)) return;  // a sink has asked for more; the drain that called it goes on
  const Nanos now = monotonic_now();
  if (now - std::exchange(attended_at_, now) > kPatienceForWatcher / 2) was_away_until_ = now;
  for (const int key : readiness_.ready()) attend(key);
  if (tree_) enforce_ceilings();
  for (; !events_.empty(); events_.pop_front()) sink(events_.front());
  draining_ = false;
}

void ProcSource::attend(int key) {
  if (key == timer_.get()) return poll();
  if (key >= 0) return server_->attend(key, handlers_);
  if (tree_) tree_->look_at(-key);
}

void ProcSource::poll() {
  if (!tree_) return schedule_poll(0s);
  const Nanos before = own_cpu_time();
  tree_->look_at_all();
  const Nanos least = ceilings_.memory_bytes || ceilings_.handles ? kPollWithCeilingEvery : kPollEvery;
  schedule_poll(std::clamp<Nanos>((own_cpu_time() - before) * kRestPerPoll, least, kLongestPollInterval));
}

// 0 is never.
void ProcSource::schedule_poll(Nanos delay) const {
  const itimerspec when{.it_value = {delay / 1s, (delay % 1s).count()}};
  timerfd_settime(timer_.get(), 0, &when, nullptr);
}

bool ProcSource::take_marker(MarkerServer::Sender& sender, const MarkerMessage& marker) {
  if (!tree_) return false;
  // The subreaper asks for a look before it waits for a process, whose status can be read only until then.
  if (!tree_->find(sender.pid)) tree_->look_at_all();
  FollowedProcess* process = tree_->find(sender.pid);
  if (!process) return tree_->is_subreaper(sender.pid);
  if (!sender.socket_inode) {
    sender.socket_inode = process->descriptors.inode_of(marker.fd).value_or(0);
    tree_->marker_sockets().insert(*sender.socket_inode);
  }
  tree_->take_boundary(sender.pid, marker);
  return true;
}

void ProcSource::enforce_ceilings() {
  if ((!ceilings_.memory_bytes && !ceilings_.handles) || paused_in_round_ == ceilings_.round) return;
  const ProcessTree::Totals totals = tree_->totals();
  const bool is_over = totals.memory_bytes > ceilings_.memory_bytes.value_or(INT64_MAX) ||
                       totals.handles > ceilings_.handles.value_or(INT64_MAX);
  if (!is_over || !tree_->find(totals.last_to_grow)) return;
  paused_in_round_ = ceilings_.round;
  tree_->find(totals.last_to_grow)->pause();
  events_.push_back({monotonic_now(), run_, totals.last_to_grow, totals.last_to_grow, CeilingPassed{}});
}

}  // namespace leakwatch
