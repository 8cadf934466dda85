#include "engine/run_table.h"

#include <algorithm>

#include "model/batches.h"

namespace leakwatch {

Run RunTable::completed(Run description) {
  if (description.id.empty()) description.id = machine_.new_id();
  if (description.started_at == 0) description.started_at = clock_.unix_now();
  description.boot_id = machine_.boot_id();
  description.host = machine_.host_name();
  description.mode = tracker_.mode();
  return description;
}

Result<const WatchedRun*> RunTable::begin(NewRun wanted) {
  const unsigned uid = wanted.description.uid;
  const auto owner = [](const WatchedRun& run) { return run.description().uid; };
  if (uid != 0 && std::ranges::count(all(), uid, owner) >= kMaxRunsPerUser)
    return fail(fmt::format("{} of this user's runs are being watched already", kMaxRunsPerUser));

  const RunKey key = wanted.key != 0 ? wanted.key : next_key_++;
  if (const auto opened = tracker_.open_run(key); !opened) return fail(opened.error());
  const int pid = wanted.root.pid;
  const Event began{
      wanted.started.value_or(clock_.now()), key, pid, pid,
      RunBegan{completed(std::move(wanted.description)), std::move(wanted.settings), wanted.is_recorded}};
  if (const auto tagged = pid == 0 ? Result<>() : tracker_.adopt(key, wanted.root); !tagged) {
    tracker_.close_run(key);
    return fail(tagged.error());
  }

  const WatchedRun& run = *(open_[key] = std::make_unique<WatchedRun>(began, std::get<RunBegan>(began.what)));
  observers_.on_event(began, &run);
  if (wanted.earlier) publish_earlier(run, std::move(*wanted.earlier));
  if (pid == 0) publish(run, LeftRun{});
  clock_.tick_soon();
  return &run;
}

void RunTable::publish_earlier(const WatchedRun& run, Report earlier) {
  const std::vector<Test> tests = std::exchange(earlier.tests, {});
  publish(run, RunResumed{std::move(earlier)});
  for_each_batch(tests, [&](std::vector<Test> batch) { publish(run, EarlierTests{std::move(batch)}); });
}

std::unique_ptr<WatchedRun> RunTable::end(RunKey key, std::string gap) {
  if (const WatchedRun* run = find(key)) {
    observers_.on_run_ending(*run);
    count_losses(*run);
    publish(*run, RunEnded{std::move(gap)});
  }
  tracker_.close_run(key);
  auto entry = open_.extract(key);
  return entry ? std::move(entry.mapped()) : nullptr;
}

void RunTable::drain() {
  tracker_.drain([this](const Event& event) { publish(event); });
  bound_test_tables();
}

void RunTable::publish(const Event& event) {
  if (std::holds_alternative<Adopted>(event.what)) note_departure(event);
  const auto found = open_.find(event.run);
  WatchedRun* run = found == open_.end() ? nullptr : found->second.get();
  if (run) run->apply(event);
  observers_.on_event(event, run);
}

void RunTable::publish(const WatchedRun& run, Event::What what) {
  publish({clock_.now(), run.key(), run.root_pid(), run.root_pid(), std::move(what)});
}

// A `leakwatch run` inside a run takes its command into a run of its own.
void RunTable::note_departure(const Event& adoption) {
  for (const WatchedRun& run : all()) {
    if (run.key() != adoption.run && run.state().find_process(adoption.pid))
      publish({adoption.time, run.key(), adoption.pid, adoption.pid, LeftRun{}});
  }
}

bool RunTable::count_losses(const WatchedRun& run) {
  Losses losses = tracker_.losses(run.key());
  if (losses.empty()) return false;
  publish(run, EventsLost{std::move(losses)});
  return true;
}

// Only runs with more than an even share stop counting, so one user's flood costs only that user.
void RunTable::bound_test_tables() {
  std::size_t total = 0;
  std::map<unsigned, std::size_t> by_user;
  for (const WatchedRun& run : all()) {
    total += run.state().table_rows();
    by_user[run.description().uid] += run.state().table_rows();
  }
  if (total <= max_tests_) return;
  for (const WatchedRun& run : all()) {
    if (by_user[run.description().uid] > max_tests_ / by_user.size() && !run.state().tests().is_full())
      publish(run, TestTableFull{});
  }
}

const WatchedRun* RunTable::find(RunKey key) const {
  const auto found = open_.find(key);
  return found == open_.end() ? nullptr : found->second.get();
}

const WatchedRun* RunTable::find(std::string_view id) const {
  for (const WatchedRun& run : all()) {
    if (run.description().id == id) return &run;
  }
  return nullptr;
}

std::vector<const WatchedRun*> RunTable::allowed_for(const Viewer& viewer, Action action) const {
  std::vector<const WatchedRun*> runs;
  for (const WatchedRun& run : all()) {
    if (is_allowed(viewer, action, run.description().uid)) runs.push_back(&run);
  }
  return runs;
}

}  // namespace leakwatch
