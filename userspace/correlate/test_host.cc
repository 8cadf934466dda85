#include "correlate/test_host.h"

#include <algorithm>

namespace leakwatch {
namespace {

constexpr std::size_t kMaxRunningAtOnce = 1024;
constexpr std::size_t kMaxCollectedHandles = 100'000;
constexpr std::size_t kMaxEndedThreads = 100'000;
constexpr Nanos kLongestSnapshot = 1s;

}  // namespace

bool TestHost::follow(const TestBoundary& boundary, const Moment& moment) {
  origin_ = moment.time - from_seconds(moment.seconds);
  pid_ = moment.pid;
  give_up_pending_drop();
  // Jest is done after each file. If another begins, what came since was no shutdown.
  if (boundary.verb == TestBoundary::Verb::begin) done_at_.reset();
  settle_at(boundary, moment);
  forget_ended_threads(moment.time);
  collecting_ = boundary.verb == TestBoundary::Verb::collecting;
  switch (boundary.verb) {
    case TestBoundary::Verb::begin: return begin(boundary, moment);
    case TestBoundary::Verb::end:
    case TestBoundary::Verb::pause: end(boundary, moment); break;
    case TestBoundary::Verb::resume: resume(boundary); break;
    case TestBoundary::Verb::spawn:
    case TestBoundary::Verb::ready:
    case TestBoundary::Verb::reading:
    case TestBoundary::Verb::collecting: break;
    case TestBoundary::Verb::collected: collected_at_ = moment.time; break;
    case TestBoundary::Verb::done:
      done_at_ = moment.time;
      is_done_ = true;
      handles_.keep_phases();
      zombies_when_judged_ = zombie_pids_;
      break;
  }
  return true;
}

void TestHost::set_repeat(std::optional<int> repeat, const TestBoundary& boundary, const Moment& moment) {
  settle_at(boundary, moment);
  repeat_ = repeat;
}

// A thread's handles are seen by the first snapshot that begins after it has ended. One that was under
// way on another thread may be reported before that.
void TestHost::forget_ended_threads(Nanos now) {
  if (now - ended_threads_swept_at_ < kLongestSnapshot) return;
  std::erase_if(ended_threads_,
                [&](const auto& entry) { return entry.second.ended_at < ended_threads_swept_at_; });
  ended_threads_swept_at_ = now;
}

std::optional<TestId> TestHost::parent_for(const TestBoundary& boundary, int tid) const {
  const auto parent = std::find_if(running_.rbegin(), running_.rend(), [&](const Running& test) {
    if (boundary.on_thread) return test.tid == tid;
    return !boundary.parallel || extends_name(boundary.name, tests_[test.id].name);
  });
  return parent == running_.rend() ? enclosing_ : parent->id;
}

bool TestHost::begin(const TestBoundary& boundary, const Moment& moment) {
  const std::optional<TestId> parent = parent_for(boundary, moment.tid);
  if (running_.size() >= kMaxRunningAtOnce) return false;
  const auto id = tests_.begin({.name = boundary.name,
                                .parent = parent,
                                .pid = moment.pid,
                                .start_seconds = moment.seconds,
                                .start_bytes = moment.memory_bytes,
                                .start_handles = moment.handles,
                                .package = boundary.package});
  if (!id) return false;
  running_.push_back({*id, boundary.on_thread ? moment.tid : 0});
  ++tests_begun_;
  if (!boundary.runner.empty() && boundary.runner != runner_) {
    runner_ = boundary.runner;
    if (!runtime_->has_collector) runtime_ = &runtime_of({}, runner_);
  }
  if (boundary.on_thread) {
    has_thread_tests_ = true;
    threads_.forget(moment.tid);  // it is the runner's, whoever started it
  }
  reopen();
  return true;
}

void TestHost::resume(const TestBoundary& boundary) {
  const auto paused = paused_.extract(boundary.name);
  const std::optional<TestId> id = paused ? paused.mapped() : last_ended_;
  if (!id || tests_.is_running(*id) || tests_[*id].name != boundary.name) return;
  tests_.resume(*id);
  running_.push_back({*id});
}

// The process is not done with its tests, so nothing released so far was a leak.
void TestHost::reopen() {
  is_done_ = false;
  done_at_.reset();
  handles_.forget_released();
  threads_.forget_released();
  children_.forget_released_unless([&](const auto& child) { return zombie_pids_.contains(child.thing.pid); });
}

void TestHost::end(const TestBoundary& boundary, const Moment& moment) {
  const auto named = [&](const Running& test) { return tests_[test.id].name == boundary.name; };
  auto found = std::find_if(running_.rbegin(), running_.rend(),
                            [&](const Running& test) { return test.tid == moment.tid && named(test); });
  if (found == running_.rend()) found = std::find_if(running_.rbegin(), running_.rend(), named);
  if (found == running_.rend()) return;

  // Tests that overlap without nesting were not inside one another after all, so the others go on.
  last_ended_ = found->id;
  if (boundary.verb == TestBoundary::Verb::pause) paused_[boundary.name] = found->id;
  tests_.end(found->id, moment.seconds, boundary.verb == TestBoundary::Verb::end, boundary.outcome);
  running_.erase(std::next(found).base());
  last_test_ended_at_ = moment.time;
  if (!done_at_) zombies_when_judged_ = zombie_pids_;
}

std::vector<TestId> TestHost::exit(const Moment& moment, bool failed) {
  exited_at_ = moment.time;
  exited_in_a_test_ = !running_.empty();
  failed_ = failed;
  bytes_at_exit_ = moment.memory_bytes;
  if (exited_in_a_test_) settle_memory(moment);
  origins_.close();

  std::vector<TestId> unfinished = innermost();
  for (const Running& test : std::exchange(running_, {})) tests_.end(test.id, moment.seconds, false);
  return unfinished;
}

std::vector<TestId> TestHost::innermost() const {
  std::vector<TestId> ids;
  for (const Running& test : running_) {
    if (const auto parent = tests_[test.id].parent) std::erase(ids, *parent);
    ids.push_back(test.id);
  }
  return ids;
}

Owner TestHost::present_owner() {
  if (repeat_) return {Owner::Kind::repeat, *repeat_};
  if (!running_.empty()) return tests_.one_of(innermost());
  if (done_at_) return {Owner::Kind::shutdown};
  return {has_had_tests() ? Owner::Kind::between_tests : Owner::Kind::start_up};
}

// The owner that a thread has whichever test is running, if it has one.
std::optional<Owner> TestHost::thread_owner(int tid) {
  const auto own =
      std::find_if(running_.rbegin(), running_.rend(), [&](const Running& r) { return r.tid == tid; });
  if (tid != 0 && own != running_.rend()) return Owner::test(own->id);

  const auto* entry = threads_.find(tid);
  if (!entry || runtime_->owns_thread(entry->thing.title)) return std::nullopt;
  const Thread& thread = entry->thing;
  const bool patron_has_a_thread = std::ranges::any_of(
      running_, [&](const Running& test) { return test.tid != 0 && Owner::test(test.id) == thread.patron; });
  // One test's lag is no evidence: a pool thread can take its next job without ever sleeping.
  const bool never_rests = tests_begun_ - thread.tests_begun >= 2 && !thread.patron.is_phase() && thread.busy;
  if (patron_has_a_thread || thread.self_driven || never_rests) return thread.patron;
  return std::nullopt;
}

Owner TestHost::owner_for(int tid) {
  if (const auto ended = ended_threads_.find(tid); ended != ended_threads_.end()) return ended->second.owner;
  if (const auto owner = thread_owner(tid)) return *owner;
  const bool all_on_threads = !running_.empty() && std::ranges::all_of(running_, &Running::tid);
  const bool is_runner_thread = tid != 0 && !threads_.find(tid);
  return all_on_threads && is_runner_thread ? Owner{Owner::Kind::between_tests} : present_owner();
}

void TestHost::on_thread_started(int tid, int creator_tid, const std::string& title, Nanos time) {
  ended_threads_.erase(tid);
  last_started_by_[creator_tid] = tid;
  const Owner owner = owner_for(creator_tid);
  const auto* creator = threads_.find(creator_tid);
  threads_.acquire(tid,
                   {.title = creator ? creator->thing.title : title,
                    .patron = owner,
                    .tests_begun = tests_begun_,
                    .started_at = time,
                    .tid = tid},
                   owner, time);
}

void TestHost::on_thread_ended(int tid, Nanos time, bool with_process) {
  if (has_thread_tests_ && threads_.find(tid) && ended_threads_.size() < kMaxEndedThreads)
    ended_threads_.emplace(tid, EndedThread{owner_for(tid), time});
  last_started_by_.erase(tid);
  if (auto* entry = threads_.find(tid)) {
    entry->thing.ended_with_process = with_process;
    if (!with_process) note_late_thread(*entry, time);
  }
  threads_.release(tid, time);
}

void TestHost::on_thread_woke(int tid, bool handed_work, Nanos time) {
  if (!threads_.find(tid) && has_thread_tests_) return;         // it is the runner's
  if (!threads_.find(tid)) threads_.acquire(tid, {}, Owner{});  // it is older than the first test
  Thread& thread = threads_.find(tid)->thing;
  thread.self_driven = !handed_work;
  if (!handed_work || (has_thread_tests_ && tests_.is_running(thread.patron))) return;
  const Owner patron = present_owner();
  // A test that starts a process can wake any thread, with SIGCHLD.
  const bool started_nothing = patron.kind == Owner::Kind::test &&
                               tests_[patron.index].threads_started == 0 &&
                               tests_[patron.index].processes_started == 0;
  if (started_nothing && patron != thread.patron && !tests_.is_running(threads_.find(tid)->owner)) {
    // A new thread can still be waiting for the interpreter's lock in the next test or two. That is no work.
    thread.is_pooled |= ++thread.reuses > 2 || time - thread.started_at > kGrace;
  }
  thread.patron = patron;
  thread.tests_begun = tests_begun_;
  thread.busy = false;
}

void TestHost::on_thread_renamed(int tid, const std::string& title, Nanos time) {
  auto* entry = threads_.find(tid);
  if (!entry) return;
  entry->thing.title = title;
  if (!runtime_->reuses_threads) return;
  // It is a new thread to the suite, and no pool's worker for having served an earlier one.
  Thread& thread = entry->thing;
  entry->owner = thread.patron = present_owner();
  thread.started_at = time;
  thread.reuses = 0;
  thread.is_pooled = false;
}

void TestHost::on_handle_seen(const HandleSeen& seen, int opener_tid, Nanos time) {
  const auto opened_at = seen.open_for > Nanos() ? std::optional(time - seen.open_for) : std::nullopt;
  const Owner owner = owner_for(opener_tid);
  // Two threads that scan at once can both report it, and the slower may do so after its test has ended.
  auto* known = handles_.find(seen.fd);
  const bool is_repeat =
      known && known->thing.inode == seen.handle.inode && known->thing.target == seen.handle.target;
  if (is_repeat && (opener_tid == 0 || owner.is_phase())) {
    if (!known->thing.origin) known->thing.origin = seen.handle.origin;
    return;
  }
  handles_.acquire(seen.fd, seen.handle, owner, opened_at);
}

void TestHost::on_handle_gone(int fd, Nanos time) {
  match_pending_drop(fd, time);
  const auto* entry = handles_.find(fd);
  if (entry && collecting_) {
    if (collected_handles_.size() < kMaxCollectedHandles) collected_handles_.push_back(*entry);
    handles_.forget(fd);
  }
  handles_.release(fd, time);
}

void TestHost::on_zombies(const std::vector<int>& pids) { zombie_pids_ = {pids.begin(), pids.end()}; }

void TestHost::on_child_ended(ProcessId id, Nanos time) { children_.release(id, time); }

}  // namespace leakwatch
