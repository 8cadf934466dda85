#include "correlate/port_ledger.h"

#include <ranges>

#include "correlate/thread_tests.h"
#include "model/port_address.h"

namespace leakwatch {
namespace {

constexpr Nanos kTimeWaitLasts = 60s;  // TCP_TIMEWAIT_LEN, which no setting changes
constexpr Nanos kTakingsJoinedWithin = 1s;
constexpr Nanos kNextPortTriedWithin = 1s;
constexpr std::size_t kMaxPortsBound = 65'536;
constexpr std::size_t kMaxTakings = 20'000;
constexpr std::size_t kMaxPortRefusals = 1000;
constexpr std::size_t kMaxShortagesWithTakers = 16;
constexpr std::size_t kMaxPortsReadAtOnce = 16;

// The tests of `--confirm`'s repeats are nobody.
const LiveProcess* process_outside_repeats(const RunState& run, const Event& event) {
  const LiveProcess* process = run.find_process(event.pid);
  return process && !process->is_in_repeat() ? process : nullptr;
}

// As of the process's last boundary.
const Holdings<Handle>::Entry* held_socket(const LiveProcess& process, std::uint64_t inode) {
  if (!process.host) return nullptr;
  for (const auto& [fd, entry] : process.host->handles().held()) {
    if (entry.thing.inode == inode && !entry.thing.target.starts_with('/')) return &entry;
  }
  return nullptr;
}

// Whether one of them was running at that time.
bool ran_at(const RunState& run, const std::vector<TestId>& tests, Nanos time) {
  return std::ranges::any_of(tests, [&](TestId id) {
    const Test& test = run.tests()[id];
    return run.tests().is_running(id) || test.start_seconds + test.seconds > run.seconds_at(time);
  });
}

}  // namespace

void PortLedger::on(const RunState& run, const Event& event, const PortBound& bound) {
  const LiveProcess* process = process_outside_repeats(run, event);
  if (!process) return;
  std::vector<TestId> tests = tests_of_thread(run, *process, event.tid);
  // It has waited for the port, or gone on to the next one.
  std::erase_if(conflicts_, [&](const OpenConflict& conflict) {
    return conflict.pid == event.pid && conflict.facts.refused == tests &&
           conflict.facts.address.protocol == bound.address.protocol &&
           (conflict.facts.address.port == bound.address.port ||
            event.time - conflict.time < kNextPortTriedWithin);
  });
  PortKey key = key_of(bound.address);
  if (binders_.size() >= kMaxPortsBound && !binders_.contains(key)) {
    ++unfollowed_;
    return;
  }
  binders_[std::move(key)] = {bound.address.host, bound.inode,      event.pid,
                              process->id,        std::move(tests), event.time};
}

void PortLedger::on(const RunState& run, const Event& event, const PortsTaken& taken) {
  const LiveProcess* process = process_outside_repeats(run, event);
  if (!process) return;
  while (!takings_.empty() &&
         (event.time - takings_.front().time > kTimeWaitLasts || takings_.size() >= kMaxTakings))
    takings_.pop_front();
  std::vector<TestId> tests = tests_of_thread(run, *process, event.tid);
  if (takings_.empty() || takings_.back().tests != tests || takings_.back().network != taken.network ||
      event.time - takings_.back().time > kTakingsJoinedWithin)
    takings_.push_back({event.time, taken.network, std::move(tests)});
  takings_.back().count += std::max(taken.count, 0);
}

void PortLedger::on(const RunState& run, const Event& event, const PortRefused& refusal) {
  const LiveProcess* process = process_outside_repeats(run, event);
  if (!process) return;
  std::vector<TestId> refused = tests_of_thread(run, *process, event.tid);
  if (conflicts_.size() + shortages_.size() >= kMaxPortRefusals) {
    ++unfollowed_;
  } else if (refusal.address.port == 0) {
    note_shortage(event, refusal, std::move(refused));
  } else {
    // Whoever is refused a listen has just bound the port itself.
    const PortHolder holder =
        refusal.call == PortCall::bind ? holder_by_events(run, refusal.address) : PortHolder{};
    conflicts_.push_back({{refusal.address, std::move(refused), holder},
                          event.pid,
                          event.time,
                          !holder.is_of_run || holder.is_guess});
  }
}

// Later shortages have the takers of the last one that lists them.
void PortLedger::note_shortage(const Event& event, const PortRefused& refusal, std::vector<TestId> refused) {
  if (!shortages_.empty() && shortages_.back().refused == refused) return;
  PortShortage& shortage = shortages_.emplace_back(PortShortage{refusal, std::move(refused)});
  if (shortages_.size() > kMaxShortagesWithTakers) return;
  for (const Taking& taking : takings_) {
    if (taking.network == refusal.address.network && event.time - taking.time <= kTimeWaitLasts)
      shortage.takers[taking.tests] += taking.count;
  }
}

void PortLedger::on(const RunState& run, const Event&, const PortHolderRead& read) {
  for (OpenConflict& conflict : conflicts_) {
    if (conflict.facts.address != read.address || !std::exchange(conflict.wants_reading, false)) continue;
    if (auto holder = holder_by_reading(run, conflict, read)) conflict.facts.holder = std::move(*holder);
  }
}

const PortLedger::Binder* PortLedger::last_binder(const PortAddress& address) const {
  const auto found = binders_.find(key_of(address));
  return found != binders_.end() && hosts_overlap(found->second.host, address.host) ? &found->second
                                                                                    : nullptr;
}

// The holder may be gone before /proc can be read, as when the failure ends its runner.
PortHolder PortLedger::holder_by_events(const RunState& run, const PortAddress& address) const {
  const Binder* binder = last_binder(address);
  const LiveProcess* process = binder ? run.find_process(binder->pid) : nullptr;
  if (!process || process->id != binder->process) return {};
  const auto* socket = held_socket(*process, binder->inode);
  const bool is_running =
      std::ranges::any_of(binder->tests, [&](TestId id) { return run.tests().is_running(id); });
  if (!socket && process->host && !is_running && !binder->tests.empty()) return {};
  return {.read = {address, PortHolding::process, binder->inode, binder->pid, process->record.command},
          .is_of_run = true,
          .tests = binder->tests,
          .tests_were_running = is_running,
          .is_guess = socket == nullptr,
          .origin = socket ? socket->thing.origin : nullptr};
}

std::optional<PortHolder> PortLedger::holder_by_reading(const RunState& run, const OpenConflict& conflict,
                                                        const PortHolderRead& read) const {
  if (read.holding == PortHolding::unknown) return std::nullopt;
  PortHolder holder{read};
  const Binder* binder = last_binder(read.address);
  if (binder && (binder->inode == read.inode || read.holding == PortHolding::time_wait)) {
    if (binder->time > conflict.time) return std::nullopt;
    holder.is_of_run = true;
    holder.tests = binder->tests;
  } else if (const LiveProcess* process = run.find_process(read.holder_pid)) {
    const auto* socket = held_socket(*process, read.inode);
    holder.is_of_run = true;
    holder.tests = socket ? run.tests().tests_of(socket->owner) : run.tests_behind(*process);
    holder.origin = socket ? socket->thing.origin : nullptr;
  }
  holder.tests_were_running = ran_at(run, holder.tests, conflict.time);
  return holder;
}

std::vector<PortAddress> PortLedger::wanting_a_reading() const {
  std::vector<PortAddress> addresses;
  for (const OpenConflict& conflict : std::views::reverse(conflicts_)) {
    const PortAddress& address = conflict.facts.address;
    if (conflict.wants_reading && std::ranges::count(addresses, address) == 0) addresses.push_back(address);
    if (addresses.size() == kMaxPortsReadAtOnce) break;
  }
  return addresses;
}

std::vector<PortConflict> PortLedger::conflicts() const {
  std::vector<PortConflict> all;
  all.reserve(conflicts_.size());
  for (const OpenConflict& conflict : conflicts_) all.push_back(conflict.facts);
  return all;
}

}  // namespace leakwatch
