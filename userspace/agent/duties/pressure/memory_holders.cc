#include "agent/duties/pressure/memory_holders.h"

#include <fmt/format.h>

#include <algorithm>

#include "agent/duties/measuring/shared_memory_watch.h"
#include "host/processes.h"
#include "model/text.h"
#include "settings/job.h"

namespace leakwatch {
namespace {

constexpr Bytes kLeastOutsider = 4 * kMiB;
constexpr std::size_t kMaxOutsiders = 128;
constexpr std::size_t kLargestShown = 5;
constexpr Bytes kMaxTestsHolding = 200;  // a test with less than this part of its run is not told apart
constexpr std::size_t kOutsiderCommandLength = 300;

std::string key_of_outsider(const CensusRow& row) {
  return fmt::format("{}@{} {}", row.pid, row.born_ns, row.program);
}

// A test's memory may be in several processes. It is shown with the one that has the most.
void add_run_holdings(const WatchedRun& run, std::vector<Holding>& holdings) {
  struct Sum {
    Bytes bytes = 0;
    Bytes most = -1;
    const LiveProcess* where = nullptr;
  };
  std::map<std::optional<TestId>, Sum> sums;
  const Bytes least = std::max(kMiB, run.state.memory_bytes() / kMaxTestsHolding);
  for (const auto& entry : run.state.processes()) {
    const LiveProcess& process = entry.second;
    const auto count = [&](std::optional<TestId> test, Bytes bytes) {
      Sum& sum = sums[test];
      sum.bytes += bytes;
      if (bytes > sum.most) sum = {sum.bytes, bytes, &process};
    };
    Bytes rest = process.footprint.bytes();
    for (const auto& [test, bytes] : run.state.holdings(process, least)) {
      count(test, bytes);
      rest -= bytes;
    }
    count(std::nullopt, std::max<Bytes>(0, rest));
  }
  for (const auto& [test, sum] : sums)
    holdings.emplace_back(holding_in_run(run, test, *sum.where)).party.bytes = sum.bytes;
}

Bytes shared_with_parent(const CensusRow& row, const std::vector<CensusRow>& census) {
  const auto parent =
      row.forked_only ? std::ranges::find(census, row.parent_pid, &CensusRow::pid) : census.end();
  return parent == census.end() ? 0 : std::min(row.memory_bytes, parent->memory_bytes);
}

}  // namespace

Holding holding_in_run(const WatchedRun& run, std::optional<TestId> test, const LiveProcess& process) {
  const Run& description = run.state.description();
  Party party{.run = description.id,
              .pid = process.record.pid,
              .program = process.record.program,
              .command = process.record.command,
              .title = process.record.title,
              .uid = description.uid};
  if (test) {
    party.test = run.state.tests()[*test].name;
    party.test_finished = !run.state.tests().is_running(*test);
  }
  return {fmt::format("{}/{}", description.id, test.value_or(-1)), std::move(party)};
}

MemoryHolders::MemoryHolders(Agent& agent) : agent_(agent), reader_(agent.loop, "commands") {}

void MemoryHolders::observe_runs(Nanos now) {
  std::vector<Holding> holdings = agent_.duty<SharedMemoryWatch>()->holdings();
  for (const auto& [key, run] : agent_.runs.all()) add_run_holdings(*run, holdings);
  runs_.observe(now, std::move(holdings));
}

void MemoryHolders::observe_processes(Nanos now, Nanos max_census_age) {
  const std::vector<CensusRow>& census = agent_.census(max_census_age);
  std::vector<const CensusRow*> large;
  bytes_outside_runs_ = 0;
  for (const CensusRow& row : census) {
    if (row.run != 0) continue;
    bytes_outside_runs_ += row.memory_bytes;
    if (row.memory_bytes >= kLeastOutsider) large.push_back(&row);
  }
  std::ranges::sort(large, std::greater{}, &CensusRow::memory_bytes);
  large.resize(std::min(large.size(), kMaxOutsiders));

  std::map<std::string, Profile> known = std::exchange(profiles_, {});
  std::vector<std::pair<std::string, int>> strangers;
  std::vector<Holding> holdings;
  for (const CensusRow* row : large) {
    const std::string key = key_of_outsider(*row);
    if (auto profile = known.extract(key)) {
      profiles_.insert(std::move(profile));
    } else {
      profiles_[key].inherited_bytes = shared_with_parent(*row, census);
      strangers.emplace_back(key, row->pid);
    }
    holdings.push_back(describe(*row));
    bytes_outside_runs_ -= row->memory_bytes - holdings.back().party.bytes;
  }
  std::ranges::stable_sort(holdings, std::greater{},
                           [](const Holding& holding) { return holding.party.bytes; });
  largest_.clear();
  for (std::size_t i = 0; i < std::min(holdings.size(), kLargestShown); ++i)
    largest_.push_back(holdings[i].party);
  processes_.observe(now, std::move(holdings));
  look_up(std::move(strangers));
}

// A process that is stuck can hold up the reader. The others then go by their programs' names.
void MemoryHolders::look_up(std::vector<std::pair<std::string, int>> strangers) {
  if (strangers.empty() || reader_.backlog() > kMaxOutsiders) return;
  reader_.submit(
      [this, strangers = std::move(strangers)] {
        std::map<std::string, Profile> found;
        for (const auto& [key, pid] : strangers) {
          const Program program = read_program(pid);
          found[key] = {0, repair_utf8(program.path),
                        masked_command(program.arguments, kOutsiderCommandLength), cgroups_.above(pid)};
        }
        return found;
      },
      [this](std::map<std::string, Profile>&& found) {
        for (auto& [key, profile] : found) {
          const auto known = profiles_.find(key);
          if (known == profiles_.end()) continue;
          profile.inherited_bytes = known->second.inherited_bytes;
          known->second = std::move(profile);
        }
      });
}

std::vector<Holding> MemoryHolders::outside_runs(Nanos window, const std::string& scope) const {
  std::vector<Holding> holdings = processes_.over(window);
  if (scope == kHostScope) return holdings;
  std::erase_if(holdings, [&](const Holding& holding) {
    return std::ranges::count(profiles_.at(holding.key).cgroups, scope, &Cgroup::path) == 0;
  });
  return holdings;
}

Holding MemoryHolders::describe(const CensusRow& row) const {
  const WatchedRun* run = agent_.runs.find(row.run);
  if (const LiveProcess* process = run ? run->state.find_process(row.pid) : nullptr) {
    const std::vector<TestId> tests = run->state.tests_behind(*process);
    Holding holding =
        holding_in_run(*run, tests.size() == 1 ? std::optional(tests.front()) : std::nullopt, *process);
    holding.party.bytes = process->footprint.bytes();
    return holding;
  }
  Holding holding{key_of_outsider(row),
                  {.pid = row.pid,
                   .program = row.program,
                   .command = row.program,
                   .title = row.title,
                   .bytes = row.memory_bytes,
                   .uid = row.uid}};
  if (const auto found = profiles_.find(holding.key); found != profiles_.end()) {
    const Profile& profile = found->second;
    holding.party.bytes = std::max<Bytes>(0, row.memory_bytes - profile.inherited_bytes);
    if (!profile.program.empty()) holding.party.program = profile.program;
    if (!profile.command.empty()) holding.party.command = profile.command;
  }
  return holding;
}

std::vector<Cgroup> MemoryHolders::cgroups_of(const CensusRow& row) const {
  const auto found = profiles_.find(key_of_outsider(row));
  return found == profiles_.end() ? std::vector<Cgroup>() : found->second.cgroups;
}

}  // namespace leakwatch
