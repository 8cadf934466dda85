#include "engine/pressure/holder_ledger.h"

#include <algorithm>

#include "model/paths.h"

namespace leakwatch {
namespace {

constexpr Bytes kLeastOutsider = 4 * kMiB;
constexpr std::size_t kMaxOutsiders = 128;
constexpr std::size_t kLargestShown = 5;
constexpr Bytes kMaxTestsHolding = 200;  // a test with less than this part of its run is not told apart

std::string key_of_outsider(const CensusRow& row) {
  return fmt::format("{}@{} {}", row.pid, row.born_ns, row.program);
}

Bytes shared_with_parent(const CensusRow& row, const std::vector<CensusRow>& census) {
  const auto parent =
      row.forked_only ? std::ranges::find(census, row.parent_pid, &CensusRow::pid) : census.end();
  return parent == census.end() ? 0 : std::min(row.memory_bytes, parent->memory_bytes);
}

// The container of a live run that this process of no run is in.
std::optional<Holding> holding_around(const CensusRow& row, const ContainerWatch& containers) {
  const HostContainer* container = containers.table().find(row.container);
  const WatchedRun* run = container ? containers.run_of(*container) : nullptr;
  const ContainerFacts* facts = run ? run->containers().find(row.container) : nullptr;
  return facts ? std::optional(holding_of_container(*run, *facts, containers)) : std::nullopt;
}

}  // namespace

Holding holding_of_container(const WatchedRun& run, const ContainerFacts& facts,
                             const ContainerWatch& containers) {
  const Container& container = facts.container;
  Party party{.run = run.description().id,
              .command = container_label(container),
              .bytes = container.end_bytes,
              .uid = run.description().uid,
              .container = container_name(container.id, container.name),
              .image = container.image};
  if (facts.tests.size() == 1) {
    party.test = run.state().tests()[facts.tests.front()].name;
    party.test_finished = !run.state().tests().is_running(facts.tests.front());
  }
  const HostContainer* known = containers.table().find(container.id);
  return {known ? known->cgroup : container.id, std::move(party)};
}

Holding holding_in_run(const WatchedRun& run, std::optional<TestId> test, const LiveProcess& process) {
  const Run& description = run.description();
  Party party{.run = description.id,
              .pid = process.record.pid,
              .program = process.record.program,
              .command = process.record.command,
              .title = process.record.title,
              .uid = description.uid};
  if (test) {
    party.test = run.state().tests()[*test].name;
    party.test_finished = !run.state().tests().is_running(*test);
  }
  return {fmt::format("{}/{}", description.id, test.value_or(-1)), std::move(party)};
}

// A test's memory may be in several processes. It is shown with the one that has the most.
std::vector<Holding> holdings_of_run(const WatchedRun& run) {
  struct Sum {
    Bytes bytes = 0;
    Bytes most = -1;
    const LiveProcess* where = nullptr;
  };
  std::map<std::optional<TestId>, Sum> sums;
  const Bytes least = std::max(kMiB, run.state().memory_bytes() / kMaxTestsHolding);
  for (const auto& entry : run.state().processes()) {
    const LiveProcess& process = entry.second;
    const auto count = [&](std::optional<TestId> test, Bytes bytes) {
      Sum& sum = sums[test];
      sum.bytes += bytes;
      if (bytes > sum.most) sum = {sum.bytes, bytes, &process};
    };
    Bytes rest = process.footprint.bytes();
    for (const auto& [test, bytes] : run.state().holdings(process, least)) {
      count(test, bytes);
      rest -= bytes;
    }
    count(std::nullopt, std::max<Bytes>(0, rest));
  }
  std::vector<Holding> holdings;
  for (const auto& [test, sum] : sums)
    holdings.emplace_back(holding_in_run(run, test, *sum.where)).party.bytes = sum.bytes;
  return holdings;
}

HolderLedger::NewProcesses HolderLedger::observe_processes(Nanos now, const std::vector<CensusRow>& census,
                                                           const ContainerWatch& containers) {
  std::vector<const CensusRow*> large;
  bytes_outside_runs_ = 0;
  for (const CensusRow& row : census) {
    if (row.run != 0) continue;
    if (!holding_around(row, containers)) bytes_outside_runs_ += row.memory_bytes;
    if (row.memory_bytes >= kLeastOutsider) large.push_back(&row);
  }
  std::ranges::sort(large, std::greater{}, &CensusRow::memory_bytes);
  large.resize(std::min(large.size(), kMaxOutsiders));

  std::map<std::string, Outsider> known = std::exchange(outsiders_, {});
  NewProcesses fresh;
  std::vector<Holding> holdings;
  for (const CensusRow* row : large) {
    const std::string key = key_of_outsider(*row);
    if (auto outsider = known.extract(key)) {
      outsiders_.insert(std::move(outsider));
    } else {
      outsiders_[key].inherited_bytes = shared_with_parent(*row, census);
      fresh[row->pid] = key;
    }
    if (holding_around(*row, containers)) continue;  // it is looked at only for its cgroups
    holdings.push_back(describe(*row, nullptr, containers));
    bytes_outside_runs_ -= row->memory_bytes - holdings.back().party.bytes;
  }

  std::ranges::stable_sort(holdings, std::greater{},
                           [](const Holding& holding) { return holding.party.bytes; });
  largest_.clear();
  for (std::size_t i = 0; i < std::min(holdings.size(), kLargestShown); ++i)
    largest_.push_back(holdings[i].party);
  departed_ = std::move(known);
  processes_with_departed_ = departed_.empty() ? GrowthLedger() : processes_;
  processes_.observe(now, std::move(holdings));
  return fresh;
}

void HolderLedger::add_profile(const std::string& key, ProcessProfile profile) {
  if (const auto known = outsiders_.find(key); known != outsiders_.end())
    known->second.profile = std::move(profile);
}

std::vector<Holding> HolderLedger::in_scope(const std::string& scope, const std::set<std::string>& run_ids,
                                            Nanos window) const {
  std::vector<Holding> holdings = processes_.over(window);
  std::ranges::move(runs_.over(window), std::back_inserter(holdings));
  // The host also has what finished runs left in tmpfs.
  std::erase_if(holdings, [&](const Holding& holding) {
    if (scope == kHostScope) return false;
    if (holding.party.run) return !run_ids.contains(*holding.party.run);
    return std::ranges::count(outsiders_.at(holding.key).profile.cgroups, scope, &Cgroup::path) == 0;
  });
  for (Holding& holding : containers_.over(window)) {
    if (scope == kHostScope || is_within(holding.key, scope)) holdings.push_back(std::move(holding));
  }
  return holdings;
}

HolderLedger HolderLedger::remembering(const CensusRow& victim) const {
  HolderLedger copy = *this;
  if (departed_.contains(key_of_outsider(victim))) {
    copy.outsiders_.merge(copy.departed_);
    copy.processes_ = processes_with_departed_;
  }
  return copy;
}

Holding HolderLedger::describe(const CensusRow& row, const WatchedRun* run,
                               const ContainerWatch& containers) const {
  if (const LiveProcess* process = run ? run->state().find_process(row.pid) : nullptr) {
    const std::vector<TestId> tests = run->state().tests_behind(*process);
    Holding holding =
        holding_in_run(*run, tests.size() == 1 ? std::optional(tests.front()) : std::nullopt, *process);
    holding.party.bytes = process->footprint.bytes();
    return holding;
  }
  if (auto around = holding_around(row, containers)) {
    around->party.pid = row.pid;
    around->party.program = row.program;
    around->party.bytes = std::max(around->party.bytes, row.memory_bytes);
    return std::move(*around);
  }
  Holding holding{key_of_outsider(row),
                  {.pid = row.pid,
                   .program = row.program,
                   .command = row.program,
                   .title = row.title,
                   .bytes = row.memory_bytes,
                   .uid = row.uid}};
  if (const auto found = outsiders_.find(holding.key); found != outsiders_.end()) {
    const auto& [inherited_bytes, profile] = found->second;
    holding.party.bytes = std::max<Bytes>(0, row.memory_bytes - inherited_bytes);
    if (!profile.program.empty()) holding.party.program = profile.program;
    if (!profile.command.empty()) holding.party.command = profile.command;
  }
  if (const HostContainer* container = containers.table().find(row.container)) {
    holding.party.container = container->name();
    holding.party.image = container->profile.image;
    // Its own user is whatever its image says, which means nothing on the host.
    if (container->starter) holding.party.uid = container->starter->uid;
  }
  return holding;
}

std::vector<Cgroup> HolderLedger::cgroups_of(const CensusRow& row) const {
  const auto found = outsiders_.find(key_of_outsider(row));
  return found == outsiders_.end() ? std::vector<Cgroup>() : found->second.profile.cgroups;
}

}  // namespace leakwatch
