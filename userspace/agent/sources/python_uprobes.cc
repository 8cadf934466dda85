#include "agent/sources/python_uprobes.h"

#include <spdlog/spdlog.h>
#include <sys/stat.h>

#include "kernel/machine.h"
#include "model/text.h"
#include "symbolize/symbolizer.h"

namespace leakwatch {
namespace {

// An exec is reported before the loader has mapped anything. pytest takes over 100 ms to reach a test.
constexpr Nanos kFirstLookAtPython = 2ms;
constexpr Nanos kFirstLook = 20ms;
constexpr Nanos kLastLook = 3s;
constexpr Nanos kPythonInspectionLimit = 10s;
constexpr Nanos kUprobeSweep = 10s;
constexpr std::size_t kMaxCandidates = 8192;
constexpr std::size_t kMaxPythonsWatched = 128;

}  // namespace

PythonUprobes::PythonUprobes(const Probes& probes, Executor& executor, Clock& clock)
    : probes_(probes), executor_(executor), clock_(clock) {
  struct stat root {};
  if (stat("/", &root) == 0) root_device_ = root.st_dev;
}

// It runs before the loop does, so that the system's Python is watched by the time that the agent is ready.
void PythonUprobes::start(const std::vector<CensusRow>& processes) {
  if (auto python = open_system_python()) watch(std::move(*python));
  for (const CensusRow& row : processes)
    executor_.submit({JobLane::uprobes}, [this, pid = row.pid] { examine(pid); });
}

void PythonUprobes::on_event(const Event& event, const WatchedRun*) {
  const auto* executed = std::get_if<Executed>(&event.what);
  if (!executed || waiting_ >= kMaxCandidates) return;
  const Program& program = executed->program;
  const Candidate candidate{event.pid, {program.device, program.inode, program.mount_namespace}};
  if (not_python_.contains(candidate.program)) return;
  ++waiting_;
  if (is_named_like_python(program.path))
    return clock_.after(kFirstLookAtPython,
                        [=, this] { examine_until_settled(candidate, kFirstLookAtPython); });
  // Most end within milliseconds, so they share one timer.
  if (newcomers_.empty()) clock_.after(kFirstLook, [this] { examine_newcomers(); });
  newcomers_.push_back(candidate);
}

void PythonUprobes::examine_newcomers() {
  for (const Candidate& candidate : std::exchange(newcomers_, {}))
    examine_until_settled(candidate, kFirstLook);
}

void PythonUprobes::examine_until_settled(const Candidate& candidate, Nanos age) {
  const auto conclude = [=, this](bool is_settled) {
    if (!is_settled && age < kLastLook)
      return clock_.after(age, [=, this] { examine_until_settled(candidate, 2 * age); });
    if (!is_settled) not_python_.insert(candidate.program);
    --waiting_;
  };
  if (has_ended(candidate.pid)) return conclude(true);
  executor_.submit_or(
      {JobLane::uprobes}, [=, this] { return examine(candidate.pid); }, conclude, true);
}

// Returns whether the process's Python was found. One that is in a library may not have been mapped yet.
bool PythonUprobes::examine(int pid) {
  auto python = open_python_of(pid);
  Watch* watched = python ? watch(std::move(*python)) : nullptr;
  if (watched) watched->users.insert(pid);
  return python && (!watched || !watched->links.empty());
}

PythonUprobes::Watch* PythonUprobes::watch(PythonFile python) {
  if (const auto known = watches_.find(python.version); known != watches_.end()) return &known->second;
  // A uprobe in a file that was overwritten is in the middle of other code.
  std::erase_if(watches_, [&](const auto& entry) {
    return entry.first.device == python.version.device && entry.first.inode == python.version.inode;
  });
  const std::string name = printable(python.name);
  if (watches_.size() >= kMaxPythonsWatched) {
    spdlog::warn("{} Pythons are watched already, so pytest is not seen in {}", kMaxPythonsWatched, name);
    return nullptr;
  }
  const auto calls = inspect_environment_calls(python, kPythonInspectionLimit);
  if (!calls) {  // not remembered, since on a busy host the next try may work
    spdlog::warn("pytest may not be seen in {}: {}", name, calls.error().message);
    return nullptr;
  }
  auto links = *calls ? probes_.watch_python(python, **calls) : Links();
  if (!links) spdlog::error("pytest's tests are seen only under `leakwatch run`: {}", links.error().message);
  if (links && *calls) spdlog::debug("watching {}", name);
  return &(watches_[python.version] = {std::move(python.file), std::move(links).value_or(Links())});
}

void PythonUprobes::on_tick(Nanos now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + kUprobeSweep;
  not_python_.clear();
  executor_.submit({JobLane::uprobes}, [this] { release_unused(); });
}

// A uprobe keeps its file system mounted, and a deleted file on the disk. So only the host's own Pythons stay
// watched between jobs.
bool PythonUprobes::is_worth_keeping(const FileVersion& version, const Watch& watch) const {
  if (!watch.users.empty()) return true;
  struct stat status {};
  const bool is_unchanged = fstat(watch.file.get(), &status) == 0 && version_of(status) == version;
  const bool is_installed = version.device == root_device_ && status.st_uid == 0 && status.st_nlink > 0;
  return is_unchanged && is_installed && watches_.size() <= kMaxPythonsWatched / 2;
}

// One at a time, because detaching is slow and a new process may be waiting for its turn.
void PythonUprobes::release_unused() {
  for (auto& [version, watch] : watches_) std::erase_if(watch.users, has_ended);
  const auto unused = std::ranges::find_if_not(
      watches_, [this](const auto& entry) { return is_worth_keeping(entry.first, entry.second); });
  if (unused == watches_.end()) return;
  watches_.erase(unused);
  executor_.submit({JobLane::uprobes}, [this] { release_unused(); });
}

}  // namespace leakwatch
