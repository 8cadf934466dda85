#include <fmt/core.h>

#include <algorithm>

#include "correlate/test_host.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr int kLastStandardStream = 2;

bool handle_matches(std::string_view glob, const Handle& handle) {
  return glob_match(glob, handle.kind + " " + handle.target);
}

void note_missing_adapter(Run& run, std::string_view runner) {
  std::string sentence = fmt::format(
      "{} was seen without its adapter, so tasks and small memory leaks were not looked for. To see them, "
      "{}.",
      runner, kUseAdapters);
  if (std::ranges::count(run.unchecked, sentence) == 0) run.unchecked.push_back(std::move(sentence));
}

// A pool numbers its threads: "ThreadPoolExecutor-0_3".
std::string_view pool_of(const TestHost::Thread& thread) {
  return std::string_view(thread.name).substr(0, thread.name.find_last_not_of("0123456789") + 1);
}

}  // namespace

void TestHost::add_facts(Facts& facts, bool run_failed) const {
  add_reported(facts);
  add_handles_outside_tests(facts);
  if (!has_had_tests()) return;
  // A failure can end a run early, and fixtures are then torn down after the last test.
  const bool cut_short = (failed_ || run_failed) && !is_the_test_ && !done_at_ && !exited_in_a_test_;
  add_leftovers(facts, cut_short);
  if (is_the_test_) return;
  add_kept_memory(facts, cut_short);
  ++facts.hosts;
  // Every adapter reads its heap, at the latest when its process is done.
  if (runtime_->inject && !runner_.empty() && !reads_heap() && exited_at_ && !exited_in_a_test_)
    note_missing_adapter(facts.report.run, runner_);
}

Attribution TestHost::blame(Owner owner, int host) const {
  switch (owner.kind) {
    case Owner::Kind::start_up: return {Phase::start_up, {}, host};
    case Owner::Kind::between_tests: return {Phase::between_tests, {}, host};
    case Owner::Kind::repeat:
    case Owner::Kind::shutdown: return {Phase::shutdown, {}, host};
    default: return {Phase::test, tests_.tests_of(owner), host};
  }
}

Nanos TestHost::judged_at() const {
  if (done_at_) return *done_at_;
  if (exited_in_a_test_) return *exited_at_;
  return running_.empty() && last_test_ended_at_ ? *last_test_ended_at_ : Nanos::max();
}

bool TestHost::ended_within_grace(Owner owner, std::optional<Nanos> released_at) const {
  if (!released_at || done_at_ || (exited_at_ && *released_at >= *exited_at_)) return false;
  const Test& test = tests_[tests_.tests_of(owner).back()];
  return *released_at <= origin_ + from_seconds(test.start_seconds + test.seconds) + kGrace;
}

// The runtime never closes these, whichever test was running when it opened them.
std::set<const Holdings<Handle>::Entry*> TestHost::runtime_handles() const {
  std::set<const Holdings<Handle>::Entry*> own;
  for (const std::string_view glob : runtime_->conventions.reserved_handles) {
    const auto first = std::ranges::find_if(handles_.held(), [&](const auto& held) {
      return held.first > kLastStandardStream && handle_matches(glob, held.second.thing);
    });
    if (first != handles_.held().end()) own.insert(&first->second);
  }
  std::map<Owner, int> pipes = helper_pipes_;
  handles_.each_held_at(judged_at(), [&](const auto& entry) {
    const auto excused = pipes.find(entry.owner);
    if (entry.thing.kind == "pipe" && excused != pipes.end() && excused->second-- > 0) own.insert(&entry);
  });
  return own;
}

// What is opened before the first test is meant to last. In a process that runs none, nothing says so.
void TestHost::add_handles_outside_tests(Facts& facts) const {
  const bool is_finished = done_at_ || (exited_at_ && !exited_in_a_test_ && !failed_);
  if (!is_finished || !(has_had_tests() || done_at_ || expects_tests_)) return;
  const Owner::Kind phase = has_had_tests() ? Owner::Kind::between_tests : Owner::Kind::start_up;
  const auto own = runtime_handles();
  handles_.each_held_at(done_at_.value_or(Nanos::max()), [&](const auto& entry) {
    const auto names_it = [&](std::string_view glob) { return handle_matches(glob, entry.thing); };
    if (entry.owner.kind != phase || own.contains(&entry)) return;
    if (std::ranges::any_of(runtime_->conventions.start_up_handles, names_it)) return;
    facts.leftovers.push_back({.blame = blame(entry.owner, has_had_tests() ? facts.hosts : -pid_),
                               .type = entry.thing.kind,
                               .target = entry.thing.target,
                               .origin = entry.thing.origin,
                               .held_by = entry.held_by});
  });
}

// Threads that an adapter has named alike, that only wake when given work, and that later tests have used.
std::set<std::string_view> TestHost::shared_pools() const {
  std::set<std::string_view> reused;
  std::set<std::string_view> polling{""};
  threads_.each_held_at(judged_at(), [&](const auto& entry) {
    if (entry.thing.is_pooled) reused.insert(pool_of(entry.thing));
    if (entry.thing.self_driven) polling.insert(pool_of(entry.thing));
  });
  std::erase_if(reused, [&](std::string_view pool) { return polling.contains(pool); });
  return reused;
}

void TestHost::add_leftovers(Facts& facts, bool cut_short) const {
  const auto add = [&](FindingKind kind, const auto& entry, std::string type, const std::string& target,
                       bool released_by_itself) -> Leftover& {
    const bool before_exit =
        entry.released_at && released_by_itself && (!exited_at_ || *entry.released_at < *exited_at_);
    Leftover& leftover = facts.leftovers.emplace_back(
        Leftover{kind, blame(entry.owner, facts.hosts), std::move(type), target, 0,
                 cut_short && before_exit ? Fate::released_before_exit : Fate::held});
    if (entry.taken_at) leftover.taken_seconds = to_seconds(*entry.taken_at - origin_);
    return leftover;
  };
  const auto add_handle = [&](const Holdings<Handle>::Entry& entry) -> Leftover& {
    Leftover& leftover = add(FindingKind::handles, entry, entry.thing.kind, entry.thing.target, true);
    leftover.origin = entry.thing.origin;
    leftover.held_by = entry.held_by;
    return leftover;
  };
  // What a test that is still running holds is not left yet.
  const auto counts = [&](const auto& entry) {
    return !entry.owner.is_phase() && !tests_.is_running(entry.owner);
  };

  const auto own = runtime_handles();
  handles_.each_held_at(judged_at(), [&](const auto& entry) {
    if (counts(entry) && !own.contains(&entry)) add_handle(entry);
  });
  for (const auto& entry : collected_handles_) {
    if (counts(entry)) add_handle(entry).fate = Fate::collected;
  }

  const std::set<std::string_view> pools = shared_pools();
  // A process that dies in a test takes its threads with it just before it is judged.
  threads_.each_held_at(exited_in_a_test_ ? Nanos() : judged_at(), [&](const auto& entry) {
    const bool by_itself = !entry.thing.ended_with_process;
    if (!counts(entry) || runtime_->owns_thread(entry.thing.title)) return;
    const bool left =
        !entry.released_at || !by_itself ||
        (*entry.released_at > judged_at() && !ended_within_grace(entry.owner, entry.released_at));
    if (!left) return;
    Leftover& leftover = add(FindingKind::threads, entry, "thread", entry.thing.label(), by_itself);
    leftover.in_shared_pool = pools.contains(pool_of(entry.thing));
    leftover.origin = entry.thing.origin;
    leftover.held_by = entry.held_by;
  });

  children_.each_held_at(Nanos(), [&](const auto& entry) {
    if (!counts(entry)) return;
    const bool ended = entry.released_at && *entry.released_at <= judged_at();
    if (ended && zombies_when_judged_.contains(entry.thing.pid)) {
      add(FindingKind::processes, entry, "zombie", entry.thing.program, false);
    } else if (!ended && !ended_within_grace(entry.owner, entry.released_at)) {
      Leftover& leftover = add(FindingKind::processes, entry, "process", entry.thing.program, true);
      leftover.bytes = entry.thing.bytes;
      leftover.outlived_run = !entry.released_at && (exited_at_ || facts.report.run.exit_status);
    }
  });
}

}  // namespace leakwatch
